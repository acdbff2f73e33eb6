package proxy

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
)

const dialTimeout = 30 * time.Second

var errInside = errors.New(`the sandbox does not lead to the host's own or link-local addresses; [sandbox] network = "host" does`)

// outside reports whether a box may reach addr: it is not this machine, under
// any of its addresses, nor a cloud's metadata service, which hands out
// credentials. Private networks are allowed, as package mirrors live there.
func outside(addr netip.Addr, own []netip.Addr) bool {
	addr = addr.WithZone("").Unmap()
	if b := addr.As16(); netip.MustParsePrefix("64:ff9b::/96").Contains(addr) {
		addr = netip.AddrFrom4([4]byte(b[12:])) // NAT64
	}
	metadata := []string{"fd00:ec2::/32", "fd20:ce::254/128", "100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32", "0.0.0.0/8"}
	return addr.IsGlobalUnicast() && !slices.Contains(own, addr) &&
		!slices.ContainsFunc(metadata, func(p string) bool { return netip.MustParsePrefix(p).Contains(addr) })
}

// ownAddresses is asked at each connection, since addresses change overnight.
func ownAddresses() []netip.Addr {
	addrs, _ := net.InterfaceAddrs()
	var own []netip.Addr
	for _, a := range addrs {
		if prefix, err := netip.ParsePrefix(a.String()); err == nil {
			own = append(own, prefix.Addr().Unmap())
		}
	}
	return own
}

// dial judges the very address that it connects to, so no name can lead inside.
func (p *Proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		if addr, err := netip.ParseAddrPort(resolved); err != nil || !p.allowed(addr) {
			return errInside
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, address)
}

// route returns the host's proxy for a target, or nil to go there directly.
// That proxy resolves names itself, so the target is judged here as far as it
// can be. A name that only the proxy knows is let through.
func (p *Proxy) route(ctx context.Context, target *url.URL) (*url.URL, error) {
	via, err := p.upstream(&http.Request{URL: target})
	if via == nil || err != nil {
		return nil, err
	}
	host := strings.ToLower(strings.TrimSuffix(target.Hostname(), "."))
	addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	// Other resolvers read such forms as 2130706433 and 0x7f.1 as addresses.
	last := host[strings.LastIndexByte(host, '.')+1:]
	if len(addrs) == 0 && (last == "" || last == "localhost" || last[0] <= '9') {
		return nil, errInside
	}
	_, service, _ := net.SplitHostPort(hostPort(target))
	port, _ := net.DefaultResolver.LookupPort(ctx, "tcp", service)
	for _, addr := range addrs {
		if !p.allowed(netip.AddrPortFrom(addr.Unmap(), uint16(port))) {
			return nil, errInside
		}
	}
	return via, nil
}

func hostPort(u *url.URL) string { return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)) }
