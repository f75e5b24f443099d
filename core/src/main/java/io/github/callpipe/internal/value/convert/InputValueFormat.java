package io.github.callpipe.internal.value.convert;

import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The user's settings for how the input formats numbers and dates.
 *
 * @param dateFormat a Java date pattern
 * @param dayFirst whether a date such as 01/02/2024 has the day first, where neither the locale nor a pattern says so
 * @param places the input's files, each of which may format values in its own way
 */
public record InputValueFormat(
        @Nullable Locale locale, @Nullable String dateFormat, boolean dayFirst, RowLocations places) {
    public static final InputValueFormat UNSPECIFIED = new InputValueFormat(null, null);

    public InputValueFormat {
        if (dateFormat != null) {
            LenientDateParser.formatter(dateFormat, Locale.ENGLISH);
        }
    }

    public InputValueFormat(@Nullable Locale locale, @Nullable String dateFormat) {
        this(locale, dateFormat, false, RowLocations.NONE);
    }

    public InputValueFormat forInputFiles(RowLocations files) {
        return new InputValueFormat(locale, dateFormat, dayFirst, files);
    }

    public InputValueFormat withDayFirst() {
        return new InputValueFormat(locale, dateFormat, true, places);
    }

    /** Parses a language tag such as de or en-US. The POSIX form, such as en_US.UTF-8, is accepted too. */
    public static Locale parseLocale(String tag) {
        Locale locale = Locale.forLanguageTag(tag.replaceFirst("[.@].*", "").replace('_', '-'));
        if (!List.of(Locale.getISOLanguages()).contains(locale.getLanguage())) {
            throw JobErrors.refused(
                    Setting.LOCALE,
                    " " + Words.quoted(tag) + " is unknown. Write a language tag, such as de, fr-CH or en-US.");
        }
        return locale;
    }
}
