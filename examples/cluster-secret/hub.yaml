apiVersion: v1
kind: Secret
metadata:
  namespace: platform
  name: registry-login
type: Opaque
data:
  token: ZXhhbXBsZQ==
---
apiVersion: v1
kind: Namespace
metadata:
  name: east
