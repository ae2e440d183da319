# From the repository's root: docker build -f examples/deploy/Dockerfile -t bellows:0.1.0 .
FROM node:22-slim AS build
RUN npm install --global pnpm@10.34.10
WORKDIR /src
COPY . .
RUN pnpm --filter . --filter @bellows/cli... install --frozen-lockfile
RUN pnpm --filter @bellows/cli... run build --no-dts
RUN pnpm --filter @bellows/cli... pack --config.ignore-scripts=true --pack-destination /packs
WORKDIR /app
RUN npm init --yes && npm install --omit=dev /packs/*.tgz

FROM node:22-slim
COPY --from=build /app /app
USER 1000
ENTRYPOINT ["node", "/app/node_modules/@bellows/cli/dist/bin.js"]
CMD ["run"]
