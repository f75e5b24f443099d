package io.github.callpipe.internal.dialect.postgresql.socket;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * Creates unencrypted sockets whose output goes through a {@link PgStartupTimeZoneFilter}. The driver is given this class in its
 * option socketFactory.
 */
public final class PlainSockets extends SocketFactory {
    @Override
    public Socket createSocket() {
        return new Socket() {
            private @Nullable OutputStream filtered;

            @Override
            public synchronized OutputStream getOutputStream() throws IOException {
                if (filtered == null) {
                    filtered = new PgStartupTimeZoneFilter(super.getOutputStream());
                }
                return filtered;
            }
        };
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
        throw new SocketException("the driver is expected to connect its sockets itself");
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress local, int localPort) throws IOException {
        throw new SocketException("the driver is expected to connect its sockets itself");
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
        throw new SocketException("the driver is expected to connect its sockets itself");
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) throws IOException {
        throw new SocketException("the driver is expected to connect its sockets itself");
    }
}
