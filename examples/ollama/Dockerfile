# Ollama's image, started through gpuvet. Build it from gpuvet's source folder.
ARG TAG=latest

FROM debian:12 AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
    gcc libc6-dev make cmake xz-utils libvulkan-dev opencl-c-headers glslang-tools
COPY . /source
RUN cmake -S /source -B /build && cmake --build /build -j && cmake --install /build --prefix /gpuvet

FROM ollama/ollama:${TAG}
COPY --from=build /gpuvet /usr/local
ENV GPUVET_CACHE_DIR=/root/.ollama/gpuvet/cache GPUVET_STATE_DIR=/root/.ollama/gpuvet/lessons
ENTRYPOINT ["gpuvet", "run", "--", "ollama"]
CMD ["serve"]
