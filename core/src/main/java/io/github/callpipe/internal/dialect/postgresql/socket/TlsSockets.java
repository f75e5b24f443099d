package io.github.callpipe.internal.dialect.postgresql.socket;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.sql.Driver;
import java.util.Properties;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;

/**
 * Creates encrypted sockets whose output goes through a {@link PgStartupTimeZoneFilter}. The driver is given this class in its
 * option sslfactory. The driver's own factory creates each underlying socket, so certificates are checked as they would
 * be without this class.
 */
public final class TlsSockets extends SSLSocketFactory {
    private static final String DRIVER_FACTORY_CLASS = "org.postgresql.ssl.LibPQFactory";

    private final Properties options;

    /** The driver calls this with the connection's options. */
    public TlsSockets(Properties options) {
        this.options = options;
    }

    /** Returns whether the driver's class loader can load this class, and this class's loader can load the driver. */
    public static boolean isUsableWith(Driver driver) {
        try {
            ClassLoader ofDriver = driver.getClass().getClassLoader();
            return Class.forName(TlsSockets.class.getName(), false, ofDriver) == TlsSockets.class
                    && Class.forName(driver.getClass().getName(), false, TlsSockets.class.getClassLoader())
                            == driver.getClass();
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    @Override
    public Socket createSocket(Socket plain, String host, int port, boolean autoClose) throws IOException {
        try {
            SSLSocketFactory factory = Class.forName(DRIVER_FACTORY_CLASS)
                    .asSubclass(SSLSocketFactory.class)
                    .getConstructor(Properties.class)
                    .newInstance(options);
            return new FilteredTlsSocket(
                    (SSLSocket) factory.createSocket(plain, host, port, autoClose),
                    () -> throwDeferredKeyError(factory));
        } catch (ReflectiveOperationException e) {
            throw toIoException(e);
        }
    }

    /** The driver's factory holds back an error in reading the client's key until after the handshake. */
    private static void throwDeferredKeyError(SSLSocketFactory factory) throws IOException {
        try {
            factory.getClass().getMethod("throwKeyManagerException").invoke(factory);
        } catch (ReflectiveOperationException e) {
            throw toIoException(e);
        }
    }

    private static IOException toIoException(ReflectiveOperationException error) {
        Throwable cause = requireNonNullElse(error.getCause(), error);
        return new IOException(cause.getMessage(), cause);
    }

    @Override
    public String[] getDefaultCipherSuites() {
        return ((SSLSocketFactory) getDefault()).getDefaultCipherSuites();
    }

    @Override
    public String[] getSupportedCipherSuites() {
        return ((SSLSocketFactory) getDefault()).getSupportedCipherSuites();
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
