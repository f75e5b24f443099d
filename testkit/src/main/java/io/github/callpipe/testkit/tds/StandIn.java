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
    private final List<TdsConnection> connections = new CopyOnWriteArrayList<>();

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
                TdsConnection tdsConnection = new TdsConnection(listener.accept());
                connections.add(tdsConnection);
                inBackground(() -> {
                    try (tdsConnection) {
                        serve(tdsConnection);
                    }
                });
            }
        });
    }

    interface IoAction {
        void run() throws IOException;
    }

    private static void inBackground(IoAction ioAction) {
        Thread thread = new Thread(() -> {
            try {
                ioAction.run();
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

    private void serve(TdsConnection tdsConnection) throws IOException {
        tdsConnection.read();
        // The reply has two options, each with its offset and length: the version, 16.0, and whether encryption is
        // required or unsupported.
        tdsConnection.write(
                TdsConnection.REPLY,
                new byte[] {0, 0, 11, 0, 6, 1, 0, 17, 0, 1, -1, 16, 0, 0, 0, 0, 0, (byte) (tls == null ? 2 : 3)});
        if (tls != null) {
            tdsConnection.encrypt(tls, PRELOGIN);
        }
        Login login = parseLogin(tdsConnection.read().bytes());
        Script script = scripts.apply(login);
        Answer welcome = new Answer(false, tdsConnection::read);
        if (script.admit(login, welcome)) {
            welcome.loggedIn(login.database());
        }
        tdsConnection.write(TdsConnection.REPLY, welcome.finish(List.of(), 0));
        List<String> prepared = new ArrayList<>();
        while (true) {
            TdsConnection.TdsMessage tdsMessage = tdsConnection.read();
            Answer answer = new Answer(tdsMessage.type() != SQL_BATCH, tdsConnection::read);
            tdsConnection.write(TdsConnection.REPLY, answer(tdsMessage, script, prepared, answer));
            tdsConnection.write(TdsConnection.REPLY, answer.cancelAcknowledgement());
        }
    }

    private static byte[] answer(
            TdsConnection.TdsMessage tdsMessage, Script script, List<String> prepared, Answer answer) {
        ByteBuffer in = tdsMessage.bytes();
        // The only header that the driver sends contains the transaction descriptor.
        long transaction = in.getLong(10);
        in.position(in.getInt(0));
        if (tdsMessage.type() == SQL_BATCH) {
            script.answer(
                    new Request(StandardCharsets.UTF_16LE.decode(in).toString(), List.of(), transaction, false),
                    answer);
            return answer.finish(List.of(), 0);
        }
        int procedure = in.getShort(in.position() + 2);
        in.position(in.position() + 6);
        List<Request.Argument> all = Request.readArguments(in);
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
        return answer.finish(all, own);
    }

    private static Login parseLogin(ByteBuffer in) {
        byte[] password = readLoginField(in, 44);
        for (int i = 0; i < password.length; i++) {
            int swapped = (password[i] ^ 0xA5) & 0xFF;
            password[i] = (byte) ((swapped << 4) | (swapped >> 4));
        }
        return new Login(
                new String(readLoginField(in, 40), StandardCharsets.UTF_16LE),
                new String(password, StandardCharsets.UTF_16LE),
                new String(readLoginField(in, 68), StandardCharsets.UTF_16LE));
    }

    /**
     * Reads one field of the login message.
     *
     * @param at the position of the field's offset and its length in characters
     */
    private static byte[] readLoginField(ByteBuffer in, int at) {
        byte[] bytes = new byte[2 * in.getShort(at + 2)];
        in.get(in.getShort(at), bytes);
        return bytes;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (TdsConnection tdsConnection : connections) {
            tdsConnection.close();
        }
    }
}
