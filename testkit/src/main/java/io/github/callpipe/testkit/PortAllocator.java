package io.github.callpipe.testkit;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/**
 * Allocates loopback ports for tests that run in parallel. A port that the system picked could be picked again while
 * its server starts or restarts. These ports therefore lie below the system's ephemeral range, and each is claimed by
 * locking one byte of a shared file.
 */
final class PortAllocator {
    private static final int FIRST_EPHEMERAL_PORT = 32_768;

    private static int nextPort = 21_000;

    /** The file stays open, because closing it would release the locks. */
    private static @Nullable FileChannel lockFile;

    private PortAllocator() {}

    static synchronized int claim() throws IOException {
        if (lockFile == null) {
            lockFile = FileChannel.open(
                    Path.of(System.getProperty("java.io.tmpdir"), "callpipe-ports-" + System.getProperty("user.name")),
                    StandardOpenOption.CREATE,
                    StandardOpenOption.WRITE);
        }
        while (nextPort < FIRST_EPHEMERAL_PORT) {
            int port = nextPort++;
            if (lockFile.tryLock(port, 1, false) != null && isFree(port)) {
                return port;
            }
        }
        throw new IOException("no loopback port is free");
    }

    private static boolean isFree(int port) throws IOException {
        try {
            new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
            return true;
        } catch (BindException e) {
            return false;
        }
    }
}
