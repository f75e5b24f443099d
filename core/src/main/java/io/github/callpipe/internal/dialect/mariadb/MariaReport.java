package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/** Splits a loop's report into its tags and values. Each value is encoded as QUOTE writes it. */
final class MariaReport {
    private final String report;
    private int at;

    MariaReport(String report) {
        this.report = report;
    }

    boolean remain() {
        return at < report.length();
    }

    char sort() {
        return report.charAt(at++);
    }

    String text() {
        return requireNonNullElse(next(), "");
    }

    @Nullable
    String next() {
        if (report.charAt(at++) != '\'') {
            at += "ULL".length();
            return null;
        }
        StringBuilder text = new StringBuilder();
        for (char c = report.charAt(at++); c != '\''; c = report.charAt(at++)) {
            if (c == '\\') {
                char escaped = report.charAt(at++);
                text.append(escaped == '0' ? '\0' : escaped == 'Z' ? '\032' : escaped);
            } else {
                text.append(c);
            }
        }
        return text.toString();
    }
}
