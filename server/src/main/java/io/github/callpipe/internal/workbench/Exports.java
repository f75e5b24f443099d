package io.github.callpipe.internal.workbench;

import io.github.callpipe.internal.config.JobText;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.shared.ValueText;
import java.text.DecimalFormatSymbols;
import java.util.Locale;
import java.util.Map;

/** Exports the page's request as a command line and as a job file. */
final class Exports {
    private Exports() {}

    static Map<String, String> of(Work work) {
        if (work.target().isJob()) {
            throw new HttpProblem(400, "A served job has its file already.");
        }
        Settings flags = work.flags().copy();
        Upload upload = work.upload();
        if (upload != null) {
            flags.add(Key.IN, upload.name());
            flags.add(Key.OUT, beside(upload, "results"));
            if (work.setsAside()) {
                flags.add(Key.REJECTS, beside(upload, "rejects"));
            }
        }
        // In a command or job file an argument is text that is parsed with the file's locale, so numbers need that
        // locale's decimal mark.
        if (flags.has(Key.LOCALE)) {
            Locale locale = Locale.forLanguageTag(flags.text(Key.LOCALE, "").replace('_', '-'));
            char point = DecimalFormatSymbols.getInstance(locale).getDecimalSeparator() == ',' ? ',' : '.';
            flags.pairs(Key.ARG).forEach((name, value) -> {
                if (value instanceof Number) {
                    flags.setPair(Key.ARG, name, ValueText.of(value).replace('.', point));
                }
            });
        }
        String job = JobText.ofStep("call", work.target().name(), flags).yaml();
        return Map.of(
                "job",
                job,
                "command",
                flags.command("callpipe", "call", work.target().name()));
    }

    private static String beside(Upload input, String name) {
        return input.name().equalsIgnoreCase(name + ".csv") ? name + "-2.csv" : name + ".csv";
    }
}
