package io.github.callpipe.internal.config;

import io.github.callpipe.internal.connect.Address;
import io.github.callpipe.internal.connect.Connector;
import io.github.callpipe.internal.io.Sink;
import io.github.callpipe.internal.run.Observer;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.ZoneId;
import java.util.Map;

/** What a front end lends to a job: its streams, its environment, and its user. */
public interface Surroundings extends Observer, Connector.Prompt {
    InputStream in();

    OutputStream out();

    /** Whether standard output is a terminal. */
    boolean showsTables();

    /** Rows as a table for people, on standard output. */
    Sink table();

    Map<String, String> environment();

    /** The user's own, for the dates in templates. */
    ZoneId zone();

    /** The address of the demo database, made on first use. */
    Address demo();
}
