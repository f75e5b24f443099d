package io.github.callpipe.testkit.tds;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;

/** Reads and writes TDS messages as packets on one socket. */
final class TdsConnection implements Closeable {
    static final int REPLY = 4;

    private static final int HEADER_LENGTH = 8;
    private static final int MAX_PAYLOAD_LENGTH = 4096 - HEADER_LENGTH;

    record TdsMessage(int type, ByteBuffer bytes) {}

    private final Socket socket;
    private Socket activeSocket;
    private boolean inHandshake;

    TdsConnection(Socket socket) throws IOException {
        this.socket = socket;
        this.activeSocket = socket;
        socket.setTcpNoDelay(true);
    }

    TdsMessage read() throws IOException {
        DataInputStream in = new DataInputStream(activeSocket.getInputStream());
        ByteArrayOutputStream whole = new ByteArrayOutputStream();
        byte[] header = new byte[HEADER_LENGTH];
        do {
            in.readFully(header);
            whole.write(
                    in.readNBytes(Short.toUnsignedInt(ByteBuffer.wrap(header).getShort(2)) - HEADER_LENGTH));
        } while ((header[1] & 1) == 0);
        return new TdsMessage(header[0], ByteBuffer.wrap(whole.toByteArray()).order(ByteOrder.LITTLE_ENDIAN));
    }

    void write(int type, byte[] message) throws IOException {
        for (int from = 0; from < message.length; from += MAX_PAYLOAD_LENGTH) {
            int length = Math.min(MAX_PAYLOAD_LENGTH, message.length - from);
            activeSocket
                    .getOutputStream()
                    .write(ByteBuffer.allocate(HEADER_LENGTH + length)
                            .put((byte) type)
                            .put((byte) (from + length == message.length ? 1 : 0))
                            .putShort((short) (HEADER_LENGTH + length))
                            .putInt(0)
                            .put(message, from, length)
                            .array());
        }
    }

    /**
     * Switches to TLS. The handshake travels inside packets of the given type, and afterwards the packets travel inside
     * TLS.
     */
    void encrypt(SSLContext tls, int type) throws IOException {
        inHandshake = true;
        TlsTransportSocket tlsTransportSocket = new TlsTransportSocket(type);
        SSLSocket secure = (SSLSocket) tls.getSocketFactory().createSocket(tlsTransportSocket, null, true);
        secure.setEnabledProtocols(new String[] {"TLSv1.2"});
        secure.startHandshake();
        tlsTransportSocket.sendFlight();
        inHandshake = false;
        activeSocket = secure;
    }

    /** The underlying socket that the TLS layer reads and writes. */
    private final class TlsTransportSocket extends Socket {
        private final int type;
        private final ByteArrayOutputStream flight = new ByteArrayOutputStream();
        private InputStream rest = InputStream.nullInputStream();

        TlsTransportSocket(int type) {
            this.type = type;
        }

        /** Everything that was written before the next read is sent as one message. */
        void sendFlight() throws IOException {
            write(type, flight.toByteArray());
            flight.reset();
        }

        @Override
        public boolean isConnected() {
            return true;
        }

        @Override
        public int getSoTimeout() {
            return 0;
        }

        @Override
        public InputStream getInputStream() {
            return new InputStream() {
                @Override
                public int read() throws IOException {
                    byte[] one = new byte[1];
                    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
                }

                @Override
                public int read(byte[] into, int from, int length) throws IOException {
                    if (inHandshake && rest.available() == 0) {
                        sendFlight();
                        rest = new ByteArrayInputStream(
                                TdsConnection.this.read().bytes().array());
                    }
                    return (inHandshake ? rest : socket.getInputStream()).read(into, from, length);
                }
            };
        }

        @Override
        public OutputStream getOutputStream() {
            return new ByteArrayOutputStream() {
                @Override
                public void flush() throws IOException {
                    writeTo(inHandshake ? flight : socket.getOutputStream());
                    reset();
                }
            };
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
