package io.github.callpipe.internal.jobfile.template;

import freemarker.cache.StringTemplateLoader;
import freemarker.core.CommonMarkupOutputFormat;
import freemarker.core.CommonTemplateMarkupOutputModel;
import freemarker.core.InvalidReferenceException;
import freemarker.core.ParseException;
import freemarker.core.TemplateClassResolver;
import freemarker.template.Configuration;
import freemarker.template.SimpleDate;
import freemarker.template.SimpleObjectWrapper;
import freemarker.template.SimpleScalar;
import freemarker.template.Template;
import freemarker.template.TemplateException;
import freemarker.template.TemplateExceptionHandler;
import freemarker.template.TemplateHashModel;
import freemarker.template.TemplateModel;
import freemarker.template.TemplateModelException;
import freemarker.template.TemplateScalarModel;
import io.github.callpipe.CallpipeException;
import io.github.callpipe.SqlSyntax;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.io.StringWriter;
import java.io.Writer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Wraps FreeMarker, configured so that templates can access no class and no file, and so that values print in
 * machine-readable formats.
 */
public final class FreeMarkerEngine {
    private static final int MAX_LENGTH = 16 << 20;

    /** These two Unicode noncharacters enclose each value that is rendered into SQL. */
    private static final char OPEN = '\ufdd0';

    private static final char CLOSE = '\ufdd1';
    private static final Pattern VALUE = Pattern.compile(OPEN + "([^" + CLOSE + "]*)" + CLOSE);

    private static final Configuration TEXT = configuration();
    private static final Configuration SQL = configuration();

    static {
        SQL.setOutputFormat(new SqlValueMarkingFormat());
    }

    private FreeMarkerEngine() {}

    private static Configuration configuration() {
        Configuration configuration = new Configuration(Configuration.VERSION_2_3_34);
        configuration.setTemplateLoader(new StringTemplateLoader());
        configuration.setNewBuiltinClassResolver(TemplateClassResolver.ALLOWS_NOTHING_RESOLVER);
        configuration.setObjectWrapper(new VariableObjectWrapper());
        configuration.setInterpolationSyntax(Configuration.DOLLAR_INTERPOLATION_SYNTAX);
        configuration.setTemplateExceptionHandler(TemplateExceptionHandler.RETHROW_HANDLER);
        configuration.setLogTemplateExceptions(false);
        configuration.setWrapUncheckedExceptions(true);
        configuration.setWhitespaceStripping(false);
        configuration.setLocale(Locale.ENGLISH);
        configuration.setTimeZone(TimeZone.getTimeZone("UTC"));
        configuration.setNumberFormat("computer");
        configuration.setBooleanFormat("c");
        configuration.setDateFormat("yyyy-MM-dd");
        configuration.setDateTimeFormat("yyyy-MM-dd HH:mm:ss.SSS");
        return configuration;
    }

    /**
     * Renders a template.
     *
     * @param values if not null, receives each interpolated value, and the returned text has a slot in the value's
     *     place
     */
    public static String render(
            String template, Map<String, Object> variables, @Nullable List<String> values, String key) {
        StringWriter text = new StringWriter() {
            @Override
            public void write(String part) {
                super.write(part);
                checkLength(getBuffer());
            }

            @Override
            public void write(char[] part, int offset, int length) {
                super.write(part, offset, length);
                checkLength(getBuffer());
            }
        };
        try {
            new Template(key, template, values == null ? TEXT : SQL).process(variables, text);
        } catch (InvalidReferenceException e) {
            String name = String.valueOf(e.getBlamedExpressionString());
            List<String> near = Words.nearest(name, variables.keySet(), Function.identity());
            throw MissingFromEnvironment.refusal("The template of " + key + " uses " + name + ", which is not set."
                    + (near.isEmpty() ? "" : " Did you mean " + near.get(0) + "?"));
        } catch (TemplateException e) {
            throw invalidTemplate(key, e.getMessageWithoutStackTop());
        } catch (ParseException e) {
            throw invalidTemplate(key, e.getEditorMessage());
        } catch (IOException | StackOverflowError e) {
            throw invalidTemplate(key, "it nests or calls itself too deeply");
        }
        return values == null
                ? text.toString()
                : VALUE.matcher(text.toString()).replaceAll(value -> {
                    values.add(value.group(1));
                    return String.valueOf(SqlSyntax.SLOT);
                });
    }

    private static void checkLength(StringBuffer text) {
        if (text.length() > MAX_LENGTH) {
            throw JobErrors.refused("it gives more than " + Words.count(MAX_LENGTH, "character"));
        }
    }

    /**
     * Builds the error for an invalid template. The engine's message is left out for a password or URL, because it
     * might quote the password.
     */
    private static CallpipeException invalidTemplate(String key, String reason) {
        return JobErrors.refused("The template of " + key + " is at fault"
                + (key.equals("password") || key.equals("url")
                        ? "."
                        : ": " + reason.replaceFirst("(?s)\n\n.*", "").replace('\n', ' ')));
    }

    private static final class VariableObjectWrapper extends SimpleObjectWrapper {
        VariableObjectWrapper() {
            super(Configuration.VERSION_2_3_34);
        }

        @Override
        protected TemplateModel handleUnknownType(Object value) throws TemplateModelException {
            if (value instanceof LocalDate day) {
                return new SimpleDate(Date.from(day.atStartOfDay().toInstant(ZoneOffset.UTC)), SimpleDate.DATE);
            } else if (value instanceof LocalDateTime moment) {
                return new SimpleDate(Date.from(moment.toInstant(ZoneOffset.UTC)), SimpleDate.DATETIME);
            }
            return value instanceof JobTableReference jobTableReference
                    ? new TableModel(jobTableReference)
                    : super.handleUnknownType(value);
        }
    }

    /** Exposes a table to templates: it prints as its name, and has its parts as keys. */
    private record TableModel(JobTableReference table) implements TemplateScalarModel, TemplateHashModel {
        @Override
        public String getAsString() {
            return table.table();
        }

        @Override
        public @Nullable TemplateModel get(String key) {
            String part = Map.of(
                            "db",
                            Secrets.remove(table.db()),
                            "table",
                            table.table(),
                            "schema",
                            table.schema(),
                            "name",
                            table.name())
                    .get(key);
            return part == null ? null : new SimpleScalar(part);
        }

        @Override
        public boolean isEmpty() {
            return false;
        }
    }

    /**
     * Marks where each value starts and ends instead of escaping it, because the right escaping depends on the
     * surrounding SQL.
     */
    private static final class SqlValueMarkingFormat extends CommonMarkupOutputFormat<MarkedSqlOutput> {
        @Override
        public void output(String value, Writer out) throws IOException {
            out.write(escapePlainText(value));
        }

        @Override
        public String escapePlainText(String value) {
            if (value.indexOf(OPEN) >= 0 || value.indexOf(CLOSE) >= 0) {
                throw JobErrors.refused("a value holds U+FDD0 or U+FDD1, which are no characters");
            }
            return OPEN + value + CLOSE;
        }

        @Override
        public boolean isLegacyBuiltInBypassed(String name) {
            return false;
        }

        @Override
        protected MarkedSqlOutput newTemplateMarkupOutputModel(String plain, String markup) {
            return new MarkedSqlOutput(plain, markup, this);
        }

        @Override
        public String getName() {
            return "SQL";
        }

        @Override
        public String getMimeType() {
            return "application/sql";
        }
    }

    private static final class MarkedSqlOutput extends CommonTemplateMarkupOutputModel<MarkedSqlOutput> {
        private final SqlValueMarkingFormat format;

        MarkedSqlOutput(String plain, String markup, SqlValueMarkingFormat format) {
            super(plain, markup);
            this.format = format;
        }

        @Override
        public SqlValueMarkingFormat getOutputFormat() {
            return format;
        }
    }
}
