package io.github.callpipe.internal.cli;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.Database;
import io.github.callpipe.Message;
import io.github.callpipe.internal.cli.bridge.PythonBridge;
import io.github.callpipe.internal.jobfile.JobHost;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.Sink;
import java.io.BufferedReader;
import java.io.Console;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Owns the standard streams and all interaction with the user. Data goes to standard output, and everything else to
 * standard error.
 */
final class Terminal implements JobHost {
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\u202a-\\u202e\\u2066-\\u2069]");
    private static final String CLEAR_LINE = "\r\033[K";

    private final InputStream in;
    private final OutputStream out;
    private final PrintStream err;
    private final Map<String, String> environment;
    private final Set<String> ttyStreams;
    private final TerminalProgressBar terminalProgressBar = new TerminalProgressBar(this::showStatusLine);
    private final ZoneId zone = ZoneId.systemDefault();
    private @Nullable PythonBridge bridge;
    private boolean showsStatus;
    private volatile boolean logsJson;
    private volatile boolean isQuiet;
    private long rejects;
    private long totalRows = -1;
    private final ProgressHeartbeat progressHeartbeat = new ProgressHeartbeat(this);

    /**
     * Creates a terminal over the given streams.
     *
     * @param ttyStreams the names of the streams that are attached to a terminal: any of "in", "out" and "err"
     */
    Terminal(
            InputStream in,
            OutputStream out,
            OutputStream err,
            Map<String, String> environment,
            Set<String> ttyStreams) {
        this.in = in;
        this.out = out;
        this.err = new PrintStream(err, true, StandardCharsets.UTF_8);
        this.environment = environment;
        this.ttyStreams = ttyStreams;
    }

    /**
     * Returns the terminal of this process. Java cannot ask whether a single stream is a terminal, so the launcher
     * script passes that in a system property.
     */
    @SuppressWarnings(
            "SystemConsoleNull") // The console is only used to guess when Callpipe starts without the launcher.
    static Terminal system() {
        String told = System.getProperty("callpipe.terminals");
        String terminals = told != null ? told : System.console() == null ? "" : "in,out,err";
        // System.out is avoided because it swallows write errors, such as a closed pipe or a full disk.
        return new Terminal(
                System.in,
                new FileOutputStream(FileDescriptor.out),
                new FileOutputStream(FileDescriptor.err),
                System.getenv(),
                Set.copyOf(List.of(terminals.split(",", -1))));
    }

    /** Escapes the control characters and bidirectional controls that a terminal would interpret. */
    static String escapeControlChars(String text) {
        return CONTROL.matcher(text).replaceAll(control -> switch (control.group()) {
            case "\n" -> "\\\\n";
            case "\r" -> "\\\\r";
            case "\t" -> "\\\\t";
            default -> String.format("\\\\u%04x", (int) control.group().charAt(0));
        });
    }

    void print(String text) {
        try {
            write(text);
        } catch (IOException e) {
            throw JobErrors.failed("Cannot write to standard output: " + Words.messageOf(e) + ".", e);
        }
    }

    synchronized void write(String text) throws IOException {
        clearStatus();
        out.write(text.getBytes(StandardCharsets.UTF_8));
        out.flush();
    }

    /**
     * Chooses between text and JSON logs.
     *
     * @param form the value of the {@code log} setting, or null to keep the current format
     */
    void setLogFormat(@Nullable String form) {
        logsJson = form == null ? logsJson : form.strip().equalsIgnoreCase("json");
    }

    void setQuiet(boolean quiet) {
        isQuiet = quiet;
    }

    /** A JSON log has no such lines, because a program reads the account from the statistics. */
    void logAccountLine(String line) {
        if (!logsJson) {
            log(LogEvent.SUMMARY, line, Map.of());
        }
    }

    void log(String text) {
        log(LogEvent.NOTE, text, Map.of());
    }

    void log(LogEvent logEvent, String text, Map<String, ?> details) {
        log(logEvent, "", text, details);
    }

    /**
     * Writes one event to standard error.
     *
     * @param lead the prefix that shows the kind of event in text logs
     */
    private synchronized void log(LogEvent logEvent, String lead, String text, Map<String, ?> details) {
        if (isQuiet && !logEvent.showsWhenQuiet()) {
            return;
        }
        clearStatus();
        String shown = text.lines().map(Terminal::escapeControlChars).collect(joining("\n"));
        err.println(logsJson ? logEvent.asJson(Instant.now(), shown, details) : lead + shown);
    }

    void error(String message) {
        error(message, Map.of());
    }

    void error(String message, Map<String, ?> details) {
        log(LogEvent.ERROR, "callpipe: ", message, details);
    }

    void logStackTrace(@Nullable Throwable error) {
        if (error != null) {
            StringWriter trace = new StringWriter();
            error.printStackTrace(new PrintWriter(trace));
            log(LogEvent.TRACE, Secrets.hide(trace.toString()).replace("\t", "    "), Map.of());
        }
    }

    @Override
    public void note(Message note) {
        log(LogEvent.NOTE, "note: ", note.in(wording()), Map.of());
    }

    @Override
    public void notice(long row, String text) {
        log(LogEvent.NOTICE, row == 0 ? "" : "row " + row + ": ", text, row == 0 ? Map.of() : Map.of("row", row));
    }

    @Override
    public void counts(long rejected, long total) {
        rejects = rejected;
        totalRows = total;
    }

    @Override
    public void progress(long rows, double share) {
        RunProgress progress = new RunProgress(rows, rejects, totalRows, share);
        if (logsJson) {
            progressHeartbeat.update(progress);
        } else if (ttyStreams.contains("err") && !isQuiet) {
            terminalProgressBar.update(progress, System.nanoTime());
        }
    }

    void beginProgress() {
        if (logsJson) {
            progressHeartbeat.start();
        }
    }

    void endProgress() {
        progressHeartbeat.close();
        clearStatus();
    }

    private synchronized void showStatusLine(String line) {
        err.print(CLEAR_LINE + line);
        err.flush();
        showsStatus = true;
    }

    private synchronized void clearStatus() {
        if (showsStatus) {
            err.print(CLEAR_LINE);
            err.flush();
            showsStatus = false;
        }
    }

    boolean askToConfirm(String question) {
        if (!ttyStreams.contains("in")) {
            return false;
        }
        err.print(question);
        err.flush();
        try {
            String answer = new BufferedReader(new InputStreamReader(in, StandardCharsets.UTF_8)).readLine();
            return answer != null && answer.strip().matches("(?i)y(es)?");
        } catch (IOException e) {
            return false;
        }
    }

    @Override
    @SuppressWarnings("SystemConsoleNull") // Java 17 has no console when a stream is redirected.
    public @Nullable String promptForPassword(String question) {
        Console console = ttyStreams.contains("in") ? System.console() : null;
        char[] password = console == null ? null : console.readPassword("%s", question);
        return password == null ? null : new String(password);
    }

    @Override
    public InputStream in() {
        return in;
    }

    @Override
    public OutputStream out() {
        return out;
    }

    @Override
    public boolean isOutputTerminal() {
        return ttyStreams.contains("out");
    }

    @Override
    public Sink newTerminalTableSink() {
        return new TerminalTable(this);
    }

    @Override
    public Map<String, String> environment() {
        return environment;
    }

    @Override
    public ZoneId zone() {
        return zone;
    }

    @Override
    public Database createDemoDatabase() {
        return DemoDatabase.create();
    }

    /** Hands standard input and output over to the Python program that started this process. */
    PythonBridge connectToPython() {
        bridge = new PythonBridge(in, out);
        return bridge;
    }

    @Override
    public @Nullable PythonBridge callingProgram() {
        return bridge;
    }
}
