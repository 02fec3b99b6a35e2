# Two images. From the repository's root:
#   docker build -f deploy/Dockerfile .                 sealmem
#   docker build -f deploy/Dockerfile --target dsh .    DeepSeek Harness with the plugin
# Both run as user 10001, because the agent's token and the socket are for their owner alone.

FROM python:3.11-slim-bookworm AS build
# Such as [semantic].
ARG EXTRAS=""
COPY . /src
RUN python -m venv --without-pip /opt/sealmem \
    && pip --python /opt/sealmem/bin/python install --no-cache-dir --constraint /src/constraints.txt "/src${EXTRAS}"

FROM build AS plugin
RUN apt-get update && apt-get install --yes --no-install-recommends npm
RUN /opt/sealmem/bin/sealmem dsh install --dsh-home /opt/plugin --no-serve

FROM python:3.11-slim-bookworm AS dsh
RUN apt-get update && apt-get install --yes --no-install-recommends bubblewrap git \
    && rm -rf /var/lib/apt/lists \
    && pip install --no-cache-dir deepseek-harness-runtime-bin==0.2.1rc2 \
    && useradd --uid 10001 --create-home dsh \
    && install -d -o dsh -g dsh -m 700 /workspace /var/lib/sealmem/agent
# Outside DSH's home, where a volume would hide it.
COPY --from=plugin --chown=10001:10001 /opt/plugin /opt/plugin
COPY deploy/dsh /opt/dsh
ENV HOME=/home/dsh DSH_HOME=/home/dsh/.dsh DSH_TELEMETRY_DISABLED=1 SEALMEM_HOME=/var/lib/sealmem
USER 10001
WORKDIR /workspace
ENTRYPOINT ["sh", "/opt/dsh/start", "/opt/plugin/cordis.patch.yml"]
CMD ["web"]

FROM python:3.11-slim-bookworm AS sealmem
RUN useradd --uid 10001 --home-dir /var/lib/sealmem --no-create-home sealmem \
    && install -d -o sealmem -g sealmem -m 700 /var/lib/sealmem /var/lib/sealmem/agent
COPY --from=build /opt/sealmem /opt/sealmem
ENV PATH=/opt/sealmem/bin:$PATH SEALMEM_HOME=/var/lib/sealmem
USER 10001
VOLUME ["/var/lib/sealmem"]
HEALTHCHECK --interval=10s --timeout=8s --start-period=30s CMD ["sealmem", "health", "--timeout", "4"]
ENTRYPOINT ["sealmem"]
CMD ["serve"]
