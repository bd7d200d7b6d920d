// SPDX-License-Identifier: GPL-2.0-or-later

// An echo server in which one request in fifty sleeps. It prints its port.
package main

import (
	"fmt"
	"net"
	"time"
)

func serve(connection net.Conn) {
	data := make([]byte, 1)
	for count := 1; ; count++ {
		if _, err := connection.Read(data); err != nil {
			return
		}
		if count%50 == 0 {
			time.Sleep(100 * time.Millisecond)
		}
		connection.Write(data)
	}
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	for {
		if connection, err := listener.Accept(); err == nil {
			go serve(connection)
		}
	}
}
