package io.github.callpipe.testkit.tds;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A fake SQL Server that lets a real driver log in over loopback, and has a script answer each of the driver's
 * requests.
 */
public final class StandIn implements AutoCloseable {
    private static final int SQL_BATCH = 1;
    private static final int PRELOGIN = 18;

    // A request identifies these procedures by number.
    private static final int EXECUTE_SQL = 10;
    private static final int EXECUTE = 12;
    private static final int PREPARE_AND_EXECUTE = 13;

    public record Login(String user, String password, String database) {}

    /** Produces the responses for one connection. */
    public interface Script {
        /** Returns whether the login is accepted. If it is not, the script must add the error to the answer. */
        boolean admit(Login login, Answer answer);

        void answer(Request request, Answer answer);
    }

    private final ServerSocket listener;
    private final @Nullable SSLContext tls;
    private final Function<Login, Script> scripts;
    private final List<Wire> wires = new CopyOnWriteArrayList<>();

    /**
     * Starts listening.
     *
     * @param tls the TLS context, or null for a server that cannot encrypt
     */
    public StandIn(@Nullable SSLContext tls, Function<Login, Script> scripts) throws IOException {
        this.listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
        this.tls = tls;
        this.scripts = scripts;
        inBackground(() -> {
            while (true) {
                Wire wire = new Wire(listener.accept());
                wires.add(wire);
                inBackground(() -> {
                    try (wire) {
                        serve(wire);
                    }
                });
            }
        });
    }

    interface Work {
        void run() throws IOException;
    }

    private static void inBackground(Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException e) {
                // One side has closed the connection.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    public int port() {
        return listener.getLocalPort();
    }

    private void serve(Wire wire) throws IOException {
        wire.read();
        // The reply has two options, each with its offset and length: the version, 16.0, and whether encryption is
        // required or unsupported.
        wire.write(
                Wire.REPLY,
                new byte[] {0, 0, 11, 0, 6, 1, 0, 17, 0, 1, -1, 16, 0, 0, 0, 0, 0, (byte) (tls == null ? 2 : 3)});
        if (tls != null) {
            wire.encrypt(tls, PRELOGIN);
        }
        Login login = login(wire.read().bytes());
        Script script = scripts.apply(login);
        Answer welcome = new Answer(false, wire::read);
        if (script.admit(login, welcome)) {
            welcome.loggedIn(login.database());
        }
        wire.write(Wire.REPLY, welcome.end(List.of(), 0));
        List<String> prepared = new ArrayList<>();
        while (true) {
            Wire.Message message = wire.read();
            Answer answer = new Answer(message.type() != SQL_BATCH, wire::read);
            wire.write(Wire.REPLY, answer(message, script, prepared, answer));
            wire.write(Wire.REPLY, answer.confirmation());
        }
    }

    private static byte[] answer(Wire.Message message, Script script, List<String> prepared, Answer answer) {
        ByteBuffer in = message.bytes();
        // The only header that the driver sends contains the transaction descriptor.
        long transaction = in.getLong(10);
        in.position(in.getInt(0));
        if (message.type() == SQL_BATCH) {
            script.answer(
                    new Request(StandardCharsets.UTF_16LE.decode(in).toString(), List.of(), transaction, false),
                    answer);
            return answer.end(List.of(), 0);
        }
        int procedure = in.getShort(in.position() + 2);
        in.position(in.position() + 6);
        List<Request.Argument> all = Request.arguments(in);
        int own = switch (procedure) {
            case EXECUTE_SQL -> Math.min(2, all.size());
            case PREPARE_AND_EXECUTE -> 3;
            case EXECUTE -> 1;
            default -> throw new UncheckedIOException(new IOException("no procedure " + procedure));
        };
        Object first = all.get(procedure == PREPARE_AND_EXECUTE ? 2 : 0).value();
        String sql = first instanceof Number handle ? prepared.get(handle.intValue() - 1) : String.valueOf(first);
        if (procedure == PREPARE_AND_EXECUTE) {
            prepared.add(sql);
            // The first argument receives the statement's handle.
            answer.set(-own, prepared.size());
        }
        script.answer(new Request(sql, all.subList(own, all.size()), transaction, true), answer);
        return answer.end(all, own);
    }

    private static Login login(ByteBuffer in) {
        byte[] password = field(in, 44);
        for (int i = 0; i < password.length; i++) {
            int swapped = (password[i] ^ 0xA5) & 0xFF;
            password[i] = (byte) ((swapped << 4) | (swapped >> 4));
        }
        return new Login(
                new String(field(in, 40), StandardCharsets.UTF_16LE),
                new String(password, StandardCharsets.UTF_16LE),
                new String(field(in, 68), StandardCharsets.UTF_16LE));
    }

    /**
     * Reads one field of the login message.
     *
     * @param at the position of the field's offset and its length in characters
     */
    private static byte[] field(ByteBuffer in, int at) {
        byte[] bytes = new byte[2 * in.getShort(at + 2)];
        in.get(in.getShort(at), bytes);
        return bytes;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Wire wire : wires) {
            wire.close();
        }
    }
}
