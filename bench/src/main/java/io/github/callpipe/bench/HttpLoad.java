package io.github.callpipe.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.function.BiPredicate;

/** Clients that each send one small request after another, over a connection that they keep. One thread serves all, as in pgbench. */
final class HttpLoad {

    private static final class Client {
        private final ByteBuffer answer = ByteBuffer.allocate(4096);
        private int n;
    }

    private final int port;
    private final String path;
    private final BiPredicate<Integer, String> isRight;
    private int sent;

    /** @param isRight judges the answer to the request for n */
    HttpLoad(int port, String path, BiPredicate<Integer, String> isRight) {
        this.port = port;
        this.path = path;
        this.isRight = isRight;
    }

    /** How many requests it has made in all. */
    int sent() {
        return sent;
    }

    Contender.Lap run(int clients, Duration time) throws IOException {
        int before = sent;
        long start = System.nanoTime();
        try (Selector selector = Selector.open()) {
            for (int i = 0; i < clients; i++) {
                SocketChannel channel =
                        SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
                channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
                send(channel.register(selector, SelectionKey.OP_READ, new Client()));
            }
            for (int open = clients; open > 0; selector.selectedKeys().clear()) {
                selector.select();
                for (SelectionKey key : selector.selectedKeys()) {
                    if (!receive(key)) {
                        continue;
                    }
                    if (System.nanoTime() - start < time.toNanos()) {
                        send(key);
                    } else {
                        key.channel().close();
                        open--;
                    }
                }
            }
        }
        return new Contender.Lap(sent - before, System.nanoTime() - start, null);
    }

    private void send(SelectionKey key) throws IOException {
        Client client = (Client) key.attachment();
        client.n = ++sent;
        client.answer.clear();
        String body = "{\"n\":" + client.n + "}";
        ((SocketChannel) key.channel())
                .write(UTF_8.encode("POST " + path
                        + " HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
                        + body.length() + "\r\n\r\n" + body));
    }

    /** @return whether the answer is whole */
    private boolean receive(SelectionKey key) throws IOException {
        Client client = (Client) key.attachment();
        if (((SocketChannel) key.channel()).read(client.answer) < 0) {
            throw new IOException("the server closed a connection");
        }
        String text = new String(client.answer.array(), 0, client.answer.position(), UTF_8);
        int body = text.indexOf("\r\n\r\n") + 4;
        int length = text.indexOf("Content-Length: ") + "Content-Length: ".length();
        if (body < 4 || text.length() - body < Integer.parseInt(text, length, text.indexOf('\r', length), 10)) {
            return false;
        }
        if (!text.startsWith("HTTP/1.1 200") || !isRight.test(client.n, text.substring(body))) {
            throw new IOException("for " + client.n + " the server gave " + text);
        }
        return true;
    }
}
