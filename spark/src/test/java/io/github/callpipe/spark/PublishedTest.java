package io.github.callpipe.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Dependencies;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** What a program that depends on callpipe-spark can count on. */
class PublishedTest {

    @Test
    void noLoggingBindingComesWithIt() throws IOException {
        Dependencies brought = Dependencies.ofUsers();
        assertThat(brought.entries()).anyMatch(entry -> entry.toString().contains("jackson-core"));
        assertThat(brought.loggingBindings()).isEmpty();
    }

    @Test
    void sparksOwnBindingWouldBeFound() throws IOException {
        assertThat(Dependencies.of(System.getProperty("java.class.path")).loggingBindings())
                .anyMatch(entry -> entry.toString().contains("log4j-slf4j2-impl"));
    }
}
