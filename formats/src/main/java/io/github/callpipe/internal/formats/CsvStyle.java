package io.github.callpipe.internal.formats;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.util.stream.Stream;

/** An option that makes CSV output differ from the default. */
public enum CsvStyle {
    CRLF,
    NO_HEADER,
    /** Quotes every cell except nulls. */
    QUOTE_ALL;

    public static CsvStyle of(String word) {
        return Stream.of(values())
                .filter(style -> Words.lower(style.name()).replace('_', '-').equals(Words.lower(word)))
                .findFirst()
                .orElseThrow(() -> JobErrors.refused(
                        Setting.OUT_STYLE, " takes crlf, no-header and quote-all, not " + Words.quoted(word) + "."));
    }
}
