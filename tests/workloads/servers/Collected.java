// SPDX-License-Identifier: GPL-2.0-or-later
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.LinkedList;

/** An echo server with a large heap and regular full collections. Prints its port and process id. */
public class Collected {
	static final LinkedList<int[]> cache = new LinkedList<>();

	static void serve(Socket client) {
		try (client) {
			for (int request; (request = client.getInputStream().read()) >= 0;)
				client.getOutputStream().write(request);
		} catch (IOException error) {
			error.printStackTrace();
		}
	}

	static void collect() {
		try {
			for (;;) {
				Thread.sleep(80);
				System.gc();
			}
		} catch (InterruptedException error) {
			error.printStackTrace();
		}
	}

	public static void main(String[] arguments) throws IOException {
		ServerSocket listener = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());

		for (int i = 0; i < 1000000; i++)
			cache.add(new int[4]);
		new Thread(Collected::collect).start();
		System.out.println(listener.getLocalPort() + " " + ProcessHandle.current().pid());
		for (;;) {
			Socket client = listener.accept();

			new Thread(() -> serve(client)).start();
		}
	}
}
