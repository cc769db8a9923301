# One image holds every function's bundle and the CLI. Each Service chooses its bundle by its command.
FROM node:24-slim AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY eventing eventing
COPY functions functions
COPY infra infra
RUN npm run build

# No node_modules, and nothing is written at run time, so the root can be read-only.
FROM node:24-slim
COPY --from=build /src/dist/*.mjs /app/
COPY --from=build /src/dist/hubfn.js /app/hubfn.mjs
ENV NODE_ENV=production HUBFN_HOST=::
# By number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["node", "/app/hubfn.mjs"]
CMD ["serve"]
