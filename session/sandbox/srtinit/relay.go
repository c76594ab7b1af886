package srtinit

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
)

// relay shows a local service of the host at its own address. Only Linux needs that, where srt has its own loopback.
func relay(address, proxy string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go tunnel(client.(*net.TCPConn), address, proxy)
		}
	}()
	return nil
}

// tunnel joins a client to a service through the proxy. The client sees any failure as a closed connection.
func tunnel(client *net.TCPConn, address, proxy string) {
	defer client.Close()
	server, err := net.Dial("tcp", proxy)
	if err != nil {
		return
	}
	defer server.Close()
	_, _ = fmt.Fprintf(server, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", address)
	fromServer := bufio.NewReader(server)
	reply, err := http.ReadResponse(fromServer, nil) //nolint:bodyclose // the body is the connection
	if err != nil || reply.StatusCode != http.StatusOK {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(client, fromServer)
}
