package io.github.callpipe;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Dependencies;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** What callpipe-core brings into a program that depends on it. */
class PublishedTest {
    @Test
    void noLoggingBindingComesWithIt() throws IOException {
        Dependencies brought = Dependencies.ofUsers();
        assertThat(brought.entries()).anyMatch(entry -> entry.toString().contains("jackson-core"));
        assertThat(brought.loggingBindings()).isEmpty();
    }
}
