name: image

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  image:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: docker build --file Containerfile --tag hubfn .
      - name: Run it as a pod would
        run: |
          locked=(--rm --read-only --cap-drop ALL --security-opt no-new-privileges --network none)
          docker run "${locked[@]}" hubfn manifests --image hubfn >manifests.yaml
          grep -q 'kind: Trigger' manifests.yaml
          test "$(docker run "${locked[@]}" --entrypoint id hubfn -u)" != 0
      - name: Publish a tagged version
        if: github.ref_type == 'tag'
        env:
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker tag hubfn "$image"
          docker push "$image"
