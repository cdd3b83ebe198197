FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json tsconfig.json ./
COPY scripts scripts
COPY client client
COPY dashboard dashboard
COPY src src
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN ln -s /app/dist/cli/main.js /usr/local/bin/sendonce && install -d -o node /data
USER node
# sendonce.db and sendonce.yaml are looked for here.
WORKDIR /data
VOLUME /data
ENV SENDONCE_HOST=0.0.0.0
EXPOSE 8787
HEALTHCHECK --interval=10s CMD ["node", "-e", "fetch('http://127.0.0.1:8787/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["sendonce"]
CMD ["serve"]
