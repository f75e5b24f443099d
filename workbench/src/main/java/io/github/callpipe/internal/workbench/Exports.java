package io.github.callpipe.internal.workbench;

import io.github.callpipe.internal.jobfile.JobText;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.value.ValueText;
import java.text.DecimalFormatSymbols;
import java.util.Locale;
import java.util.Map;

/** Exports the page's request as a command line and as a job file. */
final class Exports {
    private Exports() {}

    static Map<String, String> of(WorkbenchRequest workbenchRequest) {
        if (workbenchRequest.target().isJob()) {
            throw new HttpProblem(400, "A served job has its file already.");
        }
        JobSettings flags = workbenchRequest.flags().copy();
        Upload upload = workbenchRequest.upload();
        if (upload != null) {
            flags.add(JobKey.IN, upload.name());
            flags.add(JobKey.OUT, outputFileName(upload, "results"));
            if (workbenchRequest.rejectsFailingRows()) {
                flags.add(JobKey.REJECTS, outputFileName(upload, "rejects"));
            }
        }
        // In a command or job file an argument is text that is parsed with the file's locale, so numbers need that
        // locale's decimal mark.
        if (flags.has(JobKey.LOCALE)) {
            Locale locale = Locale.forLanguageTag(flags.text(JobKey.LOCALE, "").replace('_', '-'));
            char point = DecimalFormatSymbols.getInstance(locale).getDecimalSeparator() == ',' ? ',' : '.';
            flags.pairs(JobKey.ARG).forEach((name, value) -> {
                if (value instanceof Number) {
                    flags.setPair(JobKey.ARG, name, ValueText.of(value).replace('.', point));
                }
            });
        }
        String job = JobText.ofSingleStep("call", workbenchRequest.target().name(), flags)
                .toYaml();
        return Map.of(
                "job",
                job,
                "command",
                flags.toShellCommand(
                        "callpipe", "call", workbenchRequest.target().name()));
    }

    private static String outputFileName(Upload input, String name) {
        return input.name().equalsIgnoreCase(name + ".csv") ? name + "-2.csv" : name + ".csv";
    }
}
