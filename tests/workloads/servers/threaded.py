# SPDX-License-Identifier: GPL-2.0-or-later
"""threaded.py echo|http: a server on loopback that prints its port and process id.

As an echo server, a background thread now and then sorts a large list, and so keeps the GIL. As an
HTTP server, it is slow on every 50th request.
"""
import http.server
import itertools
import os
import random
import socketserver
import sys
import threading
import time


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while byte := self.request.recv(1):
            self.request.send(byte)


class Pages(http.server.BaseHTTPRequestHandler):
    counter = itertools.count(1)

    def do_GET(self):
        if next(self.counter) % 50 == 0:
            time.sleep(0.4)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments):
        pass


def rank_users(scores):
    print(threading.get_native_id(), file=sys.stderr, flush=True)
    while True:
        time.sleep(0.08)
        sorted(scores)


echoes = sys.argv[1] == "echo"
server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo if echoes else Pages)
if echoes:
    scores = [random.random() for _ in range(400000)]
    threading.Thread(target=rank_users, args=(scores,), daemon=True).start()
print(server.server_address[1], os.getpid(), flush=True)
server.serve_forever()
