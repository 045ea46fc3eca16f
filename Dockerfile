# The service and its workers (compose.yaml). Agents run in another image: Dockerfile.agent.

# Any image of the Debian family with npm and a Node.js that package.json allows.
ARG BASE_IMAGE=node:22-trixie-slim

FROM ${BASE_IMAGE} AS base
USER root
# Before Debian 13, the Docker client is part of docker.io. openssh-client signs commits.
ARG PACKAGES="ca-certificates docker-cli git openssh-client tini"
RUN if ! dpkg --status $PACKAGES >/dev/null 2>&1; then \
      apt-get update \
      && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $PACKAGES \
      && rm -rf /var/lib/apt/lists/*; \
    fi
WORKDIR /opt/pullwright

FROM base AS modules
COPY package.json package-lock.json ./
# From Node.js 22.14 on, SQLite's binary comes in a package. `npm run` works where npm 12 would skip an install script.
RUN npm ci --omit=dev --ignore-scripts \
    && if [ "$(node --print process.versions.napi)" -lt 10 ]; then npm run install --prefix node_modules/better-sqlite3; fi

FROM base AS build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build

FROM base
COPY --from=modules /opt/pullwright ./
COPY --from=build /opt/pullwright/dist dist
COPY assets assets
COPY Dockerfile.agent LICENSE ./
RUN ln -s /opt/pullwright/dist/cli/main.js /usr/local/bin/pullwright \
    && node --eval "import('./dist/platform/database/sqlite-binding.js').then(({ loadSqlite }) => loadSqlite())" \
    && install --directory --owner=1000 --group=1000 /var/lib/pullwright
# The data directory is .propr in here.
ENV HOME=/var/lib/pullwright
WORKDIR /var/lib/pullwright
VOLUME /var/lib/pullwright
USER 1000:1000
EXPOSE 4000
HEALTHCHECK --interval=10s --timeout=10s --start-period=2m \
  CMD ["node", "--eval", "fetch('http://127.0.0.1:4000/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
# tini passes SIGTERM to the service alone, which then saves running work. An image cannot ask for the time that this
# takes: give `docker run` --stop-timeout 300.
ENTRYPOINT ["tini", "--", "pullwright"]
CMD ["serve", "--host", "0.0.0.0"]
