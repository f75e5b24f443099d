package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/** Splits a loop's report into its tags and values. Each value is encoded as QUOTE writes it. */
final class MariaReportScanner {
    private final String report;
    private int position;

    MariaReportScanner(String report) {
        this.report = report;
    }

    boolean hasNext() {
        return position < report.length();
    }

    char nextTag() {
        return report.charAt(position++);
    }

    String nextValueOrEmpty() {
        return requireNonNullElse(nextValue(), "");
    }

    @Nullable
    String nextValue() {
        if (report.charAt(position++) != '\'') {
            position += "ULL".length();
            return null;
        }
        StringBuilder text = new StringBuilder();
        for (char c = report.charAt(position++); c != '\''; c = report.charAt(position++)) {
            if (c == '\\') {
                char escaped = report.charAt(position++);
                text.append(escaped == '0' ? '\0' : escaped == 'Z' ? '\032' : escaped);
            } else {
                text.append(c);
            }
        }
        return text.toString();
    }
}
