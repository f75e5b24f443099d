package io.github.callpipe.internal.dialect.db2;

import static io.github.callpipe.Fixtures.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Database;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** IBM's driver, as far as a socket that hangs up. */
class Db2LoginTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            db2://app@PLACE/shop                                 | SQLSTATE 08001
            jdbc:db2://PLACE/shop:user=app;password=secret       | SQLSTATE 08001
            jdbc:db2://PLACE/shop:user=app;timestampFormat=1;    | SQLSTATE 08001
            db2://app:@PLACE/shop                                | To supply the password
            jdbc:db2://PLACE/shop                                | Name the user
            """)
    void theDriverTakesWhatItIsGiven(String url, String message) throws IOException {
        try (ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            CompletableFuture<Void> hangingUp = CompletableFuture.runAsync(() -> hangUp(listener));
            Database database = Database.at(url.replace("PLACE", "127.0.0.1:" + listener.getLocalPort()))
                    .prompt(question -> "secret");
            assertThat(failure(() -> Callpipe.on(database).open())).hasMessageContaining(message);
            hangingUp.cancel(true);
        }
    }

    private static void hangUp(ServerSocket listener) {
        try {
            while (true) {
                listener.accept().close();
            }
        } catch (IOException e) {
            // The test is over.
        }
    }
}
