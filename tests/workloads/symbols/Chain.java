// SPDX-License-Identifier: GPL-2.0-or-later
// Usage: java Chain spin|wait SECONDS
// Known call chains, which the JVM first interprets, then compiles and inlines.
package demo;

import java.util.Arrays;
import java.util.concurrent.SynchronousQueue;

public class Chain {
	static long total;

	static long hot(long seed, int turns) {
		for (int i = 0; i < turns; i++)
			seed = (seed * 6364136223846793005L + i) % 1000003; // the hot line
		return seed;
	}

	static long middle(long seed) {
		return hot(seed, 20000) + 1;
	}

	static long shuffle(long seed) {
		int[] items = new int[1500];

		for (int i = 0; i < items.length; i++)
			items[i] = (int) (seed = seed * 1103515245 + 12345) >> 8;
		Arrays.sort(items);
		return items[7];
	}

	static void outer(double seconds) {
		long end = System.nanoTime() + (long) (seconds * 1e9);

		while (System.nanoTime() < end)
			total = shuffle(middle(total));
	}

	static void consume(SynchronousQueue<Integer> items) {
		try {
			while (true)
				items.take();
		} catch (InterruptedException stop) {
			return;
		}
	}

	static void produce(double seconds) throws InterruptedException {
		SynchronousQueue<Integer> items = new SynchronousQueue<>();
		Thread consumer = new Thread(() -> consume(items), "consumer");

		consumer.start();
		System.out.println("ready");
		for (int i = 0; i < seconds * 50; i++) {
			Thread.sleep(20);
			items.put(i);
		}
		consumer.interrupt();
	}

	public static void main(String[] arguments) throws InterruptedException {
		if (arguments[0].equals("spin"))
			outer(Double.parseDouble(arguments[1]));
		else
			produce(Double.parseDouble(arguments[1]));
	}
}
