# ebfuzz with its compiler. It needs no --privileged: see docs/install.md.
FROM debian:13
COPY . /usr/src/ebfuzz
RUN apt-get update && apt-get install -y --no-install-recommends make git ca-certificates \
	&& make -C /usr/src/ebfuzz -j"$(nproc)" setup install B=/tmp/build \
	&& rm -rf /tmp/build /var/lib/apt/lists/*
WORKDIR /work
CMD ["ebfuzz", "doctor"]
