package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	socks "golang.org/x/net/proxy"
)

// Forward joins each connection of a listener to a service of this machine. It returns at once.
func (p *Proxy) Forward(listener net.Listener, service Host) {
	context.AfterFunc(p.ctx, func() { _ = listener.Close() })
	go func() {
		for {
			inside, err := listener.Accept()
			if err != nil {
				return
			}
			go p.forwardOne(inside, service)
		}
	}()
}

func (p *Proxy) forwardOne(inside net.Conn, service Host) {
	defer inside.Close()
	outside, err := p.trusted.DialContext(p.ctx, "tcp", service.Address())
	if err != nil {
		return
	}
	defer outside.Close()
	p.join(inside, outside)
}

// tunnel answers CONNECT, which is how a client asks for https.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	target, ok := TargetOf(r.URL)
	if !ok {
		http.Error(w, "CONNECT takes host:port", http.StatusBadRequest)
		return
	}
	outside, err := p.connect(p.ctx, target)
	if err != nil {
		p.fail(w, target, err)
		return
	}
	defer outside.Close()
	inside, buffer, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer inside.Close()
	// If either write fails, so does the first copy.
	_, _ = io.WriteString(inside, "HTTP/1.1 200 Connection established\r\n\r\n")
	_, _ = io.CopyN(outside, buffer, int64(buffer.Reader.Buffered()))
	p.join(inside, outside)
}

// connect opens a connection to a target that is admitted, through the user's proxy if there is one.
func (p *Proxy) connect(ctx context.Context, target Host) (net.Conn, error) {
	transport, err := p.admit(ctx, "https", target)
	if err != nil {
		return nil, err
	}
	upstream, err := p.upstream(&url.URL{Scheme: "https", Host: target.Address()})
	switch {
	case err != nil:
		return nil, err
	case upstream == nil:
		return transport.DialContext(ctx, "tcp", target.Address())
	case strings.HasPrefix(upstream.Scheme, "socks"):
		dialer, err := socks.FromURL(upstream, &net.Dialer{Timeout: dialTimeout})
		if err != nil {
			return nil, err
		}
		return dialer.Dial("tcp", target.Address())
	}
	host, _ := HostOf(upstream)
	conn, err := transport.DialContext(ctx, "tcp", host.Address())
	if err != nil {
		return nil, err
	}
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: host.Name})
	}
	if err := askToConnect(conn, upstream.User, target); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// askToConnect has the user's proxy turn conn into a tunnel.
func askToConnect(conn net.Conn, login *url.Userinfo, target Host) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Host: target.Address()}, Header: http.Header{}}
	if login != nil {
		password, _ := login.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(login.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+basic)
	}
	if err := conn.SetDeadline(time.Now().Add(dialTimeout)); err != nil {
		return err
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	reply, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request)
	if err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("your own proxy answered %s", reply.Status)
	}
	return conn.SetDeadline(time.Time{})
}

// byteByByte keeps a buffer from reading past a reply's head, into what the tunnel carries.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(1, len(p))]) }

// join copies both ways until both sides have finished, or the proxy closes.
func (p *Proxy) join(inside, outside net.Conn) {
	finished := make(chan struct{}, 2)
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // an error ends this direction, as the end of the data does
		if half, ok := to.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite()
		} else {
			_ = to.Close()
		}
		finished <- struct{}{}
	}
	go pass(inside, outside)
	go pass(outside, inside)
	for range 2 {
		select {
		case <-finished:
		case <-p.ctx.Done():
		}
	}
}
