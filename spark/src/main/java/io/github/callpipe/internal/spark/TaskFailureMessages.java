package io.github.callpipe.internal.spark;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Describes a task's failure for a Spark user. It adds advice on casts, because Spark's arithmetic produces numbers
 * with more digits than the user asked for.
 */
record TaskFailureMessages(TaskOptions options, StructType schema) {
    /** Spark's decimal arithmetic produces at least this many decimal places. */
    private static final int COMPUTED_SCALE = 6;

    /**
     * Builds the exception that fails the task.
     *
     * @param row describes the failing row, given its index in the chunk
     */
    IllegalStateException toException(CallpipeException error, IntFunction<String> row, Session session, Job job) {
        String reason = error.reason().in(SparkOptionWording.INSTANCE);
        return new IllegalStateException("Callpipe failed in partition " + TaskContext.getPartitionId()
                + (error.row() > 0 ? ", at " + row.apply((int) error.row() - 1) : "") + ": " + reason
                + (error.code() == CallpipeException.Code.BAD_VALUE ? castAdviceFor(reason, session, job) : ""));
    }

    private String castAdviceFor(String reason, Session session, Job job) {
        Source none = Source.of(SparkValues.fields(schema), Collections.emptyIterator(), 0);
        try (Source arguments = session.arguments(job, none, SparkOptionWording.INSTANCE)) {
            return arguments.fields().stream()
                    .filter(parameter -> parameter.type().kind().isNumber()
                            && reason.contains("parameter " + parameter.name() + " ("))
                    .findFirst()
                    .map(this::castAdviceFor)
                    .orElse("");
        } catch (IOException | CallpipeException e) {
            // The advice is optional, and the original failure is more informative than this error.
            return "";
        }
    }

    private String castAdviceFor(Field parameter) {
        Type type = parameter.type();
        List<StructField> columns = column(parameter.name())
                .map(Stream::of)
                .orElseGet(this::computedColumns)
                .filter(column -> column.dataType() instanceof NumericType)
                .toList();
        String target = SparkValues.toStructField(parameter).dataType().simpleString();
        // A cast to an integer truncates, whereas a cast to any other number type rounds.
        return castAdvice(
                columns,
                type.kind() == Type.Kind.INTEGER ? "CAST(ROUND(%s) AS " + target + ")" : "CAST(%s AS " + target + ")");
    }

    private Optional<StructField> column(String parameter) {
        List<Integer> found = NameMatch.bestMatches(options.columnOf(parameter), List.of(schema.fieldNames()));
        return found.stream().findFirst().map(index -> schema.fields()[index]);
    }

    private Stream<StructField> computedColumns() {
        return Stream.of(schema.fields()).filter(column -> isComputed(column.dataType()));
    }

    private static boolean isComputed(DataType type) {
        return type.equals(DataTypes.DoubleType)
                || type.equals(DataTypes.FloatType)
                || (type instanceof DecimalType decimal && decimal.scale() >= COMPUTED_SCALE);
    }

    /** Returns advice for a result that has more decimal places than its column. */
    String castAdviceForResult() {
        return castAdvice(computedColumns().toList(), "CAST(%s AS decimal(18,4))");
    }

    private static String castAdvice(List<StructField> columns, String form) {
        StringBuilder advice = new StringBuilder();
        for (StructField column : columns) {
            String name = column.name().matches("\\w+")
                    ? column.name()
                    : "`" + column.name().replace("`", "``") + "`";
            advice.append(" Column " + column.name() + " is "
                    + column.dataType().simpleString() + ". To round it first, use " + form.replace("%s", name) + ".");
        }
        return advice.toString();
    }
}
