version: 2
project_name: bakeoff

builds:
  - main: ./cmd/bakeoff
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [README.md, CHANGELOG.md, LICENSE, docs/*]

nfpms:
  - formats: [deb]
    maintainer: The Bakeoff maintainers
    description: Run coding agents on your tasks and learn which variant wins.
    license: MIT
    section: devel
    contents:
      - { src: LICENSE, dst: /usr/share/doc/bakeoff/copyright }
      - { src: docs/*, dst: /usr/share/doc/bakeoff/ }

# The module is not published: a release is the files in dist/.
release:
  disable: true
changelog:
  disable: true
