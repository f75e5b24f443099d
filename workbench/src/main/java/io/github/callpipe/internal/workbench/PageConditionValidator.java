package io.github.callpipe.internal.workbench;

import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Restricts a condition from the page to simple comparisons. A condition is SQL, and must not reach any table or any
 * routine that is not exposed.
 */
final class PageConditionValidator {
    /**
     * Matches only the tokens that all databases lex in the same way: no backslashes, no comments and no string
     * prefixes.
     */
    private static final Pattern ALLOWED_TOKEN = Pattern.compile(
            "\\G\\s*+(?::[\\p{L}_][\\p{L}\\d_]*+(?!\\s*[.(])|:\"[^\"'\\\\]*+\"(?!\\s*[.(])|'[^'\\\\]*+'|\\d++(?:\\.\\d++)?(?![\\p{L}_])"
                    + "|[<>=!+%(),]|-(?!-)|/(?![*/])|\\*(?!/)"
                    + "|(?:and|or|not|is|null|true|false|in|between|like|distinct\\s+from|(?:lower|upper|trim|char_length|abs|coalesce)(?=\\())\\b)",
            Pattern.CASE_INSENSITIVE);

    private PageConditionValidator() {}

    static void check(JobKey key, String condition) {
        Matcher part = ALLOWED_TOKEN.matcher(condition);
        int end = 0;
        while (part.find()) {
            end = part.end();
        }
        String rest = condition.substring(end).strip();
        JobErrors.require(
                rest.isEmpty(),
                key,
                " cannot have " + Words.quoted(rest)
                        + ". Here a condition compares values and fields, which have a colon in front, as in :status <> 'OK' or :qty > 9. For other SQL, serve a job.");
    }
}
