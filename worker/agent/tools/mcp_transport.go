package tools

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/worker/sandbox"
)

// classicVersion is the last protocol version that opens with initialize. It is
// tried first, because older servers hang or die at the newer opening.
const classicVersion = "2025-11-25"

func (s *Server) connect(ctx context.Context, box *sandbox.Box, config campaign.MCPServer) error {
	err := s.open(ctx, box, config, classicVersion)
	if refusalIn(err) != nil {
		return s.open(ctx, box, config, "")
	}
	// Configurations seldom say that a server has only the older transport.
	if err != nil && config.URL != "" && !config.SSE {
		if config.SSE = true; s.open(ctx, box, config, classicVersion) == nil {
			return nil
		}
	}
	return err
}

func (s *Server) open(ctx context.Context, box *sandbox.Box, config campaign.MCPServer, version string) error {
	transport, err := s.transport(ctx, box, config)
	if err != nil {
		return err
	}
	// With no capabilities named the SDK would offer an empty list of roots.
	client := mcp.NewClient(&mcp.Implementation{Name: "bakeoff", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	s.session, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	return err
}

func (s *Server) transport(ctx context.Context, box *sandbox.Box, config campaign.MCPServer) (mcp.Transport, error) {
	if config.URL == "" {
		if s.process != nil {
			s.process.Kill()
		}
		var err error
		if s.process, err = box.Start(ctx, sandbox.Command{Args: config.Command.Args, Env: Environ(config.Env), Capture: 4 << 10}); err != nil {
			return nil, err
		}
		return &mcp.IOTransport{Reader: newMessageReader(s.process.Stdout), Writer: s.process.Stdin}, nil
	}
	transport, err := NewTransport(config)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: transport}
	if s.SSE = config.SSE; s.SSE {
		return &mcp.SSEClientTransport{Endpoint: config.URL, HTTPClient: client}, nil
	}
	return &mcp.StreamableClientTransport{Endpoint: config.URL, HTTPClient: client, DisableStandaloneSSE: true}, nil
}

// A messageReader passes on the JSON-RPC messages in a server's output. Many
// servers print a banner or a log there too, which their usual clients ignore.
type messageReader struct {
	io.Closer
	lines *bufio.Scanner
	rest  []byte
}

func newMessageReader(output io.ReadCloser) *messageReader {
	return &messageReader{Closer: output, lines: source.Lines(output, mcp.DefaultMaxLineLength)}
}

func (r *messageReader) Read(p []byte) (int, error) {
	for len(r.rest) == 0 {
		if !r.lines.Scan() {
			return 0, cmp.Or(r.lines.Err(), io.EOF)
		}
		if line := bytes.TrimSpace(r.lines.Bytes()); json.Valid(line) && gjson.GetBytes(line, "jsonrpc").Exists() {
			r.rest = append(slices.Clip(line), '\n')
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// A Transport adds a server's headers to the requests for it, and to no others.
type Transport struct {
	// URL is the server's.
	URL     *url.URL
	headers map[string]string
}

// NewTransport returns the transport for a server that has a URL.
func NewTransport(config campaign.MCPServer) (*Transport, error) {
	u, err := url.Parse(config.URL)
	if err != nil {
		return nil, errors.New("its url is not valid")
	}
	return &Transport{u, config.Headers}, nil
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme == t.URL.Scheme && r.URL.Host == t.URL.Host {
		r = r.Clone(r.Context())
		for name, value := range t.headers {
			r.Header.Set(name, value)
		}
	}
	return http.DefaultTransport.RoundTrip(r)
}
