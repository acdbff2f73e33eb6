# List the recipes.
default:
    @just --list

# Build bin/bakeoff.
build:
    CGO_ENABLED=0 go build -o bin/bakeoff ./cmd/bakeoff

# Run the quickstart against the simulated model.
quickstart:
    go run ./cmd/bakeoff run --example quickstart

# Run the tests that need only Go and a shell.
test *args:
    go test {{ args }} ./...

# Run go vet and golangci-lint.
lint:
    go vet -tags integration ./...
    golangci-lint run ./...

# Run every check, installing what it needs.
ci:
    .ci/run

# Run the benchmark; docs/performance.md has its flags.
bench *args:
    CGO_ENABLED=0 go run ./cmd/bench {{ args }}

# Build the archives and .deb packages in dist/, with goreleaser.
dist:
    goreleaser release --snapshot --clean
