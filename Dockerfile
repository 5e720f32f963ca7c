FROM node:22-bookworm AS build
WORKDIR /app
COPY . .
# Installing also builds dist/. Pruning must not, since the compiler is gone by then.
RUN npm ci --no-audit --no-fund && npm prune --omit=dev --ignore-scripts

# Agents' commands see this image's programs. Build on it to give them more.
FROM node:22-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git tini \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 700 /var/lib/teamloom
COPY --from=build /app/package.json /app/settings.schema.json /opt/teamloom/
COPY --from=build /app/node_modules /opt/teamloom/node_modules
COPY --from=build /app/dist /opt/teamloom/dist
COPY --from=build /app/demo /opt/teamloom/demo
RUN chmod +x /opt/teamloom/dist/cli/main.js && ln -s /opt/teamloom/dist/cli/main.js /usr/local/bin/teamloom

USER node
ENV TEAMLOOM_HOME=/var/lib/teamloom
VOLUME /var/lib/teamloom
EXPOSE 4650
# tini collects the processes that commands leave behind.
ENTRYPOINT ["tini", "--", "teamloom"]
CMD ["serve", "--host", "0.0.0.0"]
