package io.github.callpipe.internal.plan.step;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.FieldSpec;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.match.RoutineFinder;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Calls a function that is built into the database's SQL, and so is not in any catalog. The call is made with a SELECT.
 */
final class BuiltInFunctionCall {
    private BuiltInFunctionCall() {}

    /**
     * A step can refer to a built-in function only if it specifies all its arguments, and only if the catalog has no
     * routine of that name.
     */
    static boolean mayBeBuiltIn(CallSpec spec, PlanContext context) throws SQLException {
        List<String> types = spec.argumentTypes();
        if (types == null
                || spec.params() != null
                || !spec.routine().matches("[A-Za-z]\\w*")
                || spec.results().name().isEmpty()
                || spec.results().fields() != null
                || !spec.outputNamesByParameter().isEmpty()
                || !spec.constantsByParameter().isEmpty()
                || spec.fieldsByParameter().size() != types.size()
                || !IntStream.rangeClosed(1, types.size())
                        .allMatch(i -> spec.fieldsByParameter().containsKey(Integer.toString(i)))) {
            return false;
        }
        try {
            new RoutineFinder(context.catalog()).findOverloads(spec.routine(), null);
            return false;
        } catch (CallpipeException e) {
            return e.code() == CallpipeException.Code.UNKNOWN_ROUTINE;
        }
    }

    static ChainableStep plan(CallSpec spec, StepInputs stepInputs, PlanContext context) throws SQLException {
        String name = spec.results().name();
        String quote = context.link().connection().getMetaData().getIdentifierQuoteString();
        String call = IntStream.rangeClosed(1, spec.fieldsByParameter().size())
                .mapToObj(i -> ":"
                        + IdentifierQuoting.quoteName(
                                requireNonNull(spec.fieldsByParameter().get(Integer.toString(i))), "\""))
                .collect(joining(", ", spec.routine() + "(", ")"));
        List<FieldSpec> result = List.of(new FieldSpec(name, spec.results().type(), null, null, null));
        SelectSpec select = new SelectSpec(
                "SELECT " + call + " AS " + IdentifierQuoting.quoteName(name, quote.strip())
                        + context.connection().scripts().dummyFromClause(),
                new ResultSpec(ResultSpec.DEFAULT_NAME, null, 1, List.of(), result, false, false, false),
                null);
        try {
            return SelectStep.plan(select, stepInputs, false, context);
        } catch (CallpipeException e) {
            throw JobErrors.of(
                    CallpipeException.Code.UNKNOWN_ROUTINE,
                    "There is no routine " + spec.routine()
                            + " that this connection can see, and it cannot be called as a built-in function. ",
                    e.message());
        }
    }
}
