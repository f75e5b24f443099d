package io.github.callpipe.internal.plan;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.FieldsSpec;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.job.StepOutputRules;
import io.github.callpipe.internal.job.StepSpec;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.match.OverloadResolver;
import io.github.callpipe.internal.plan.match.RoutineFinder;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.internal.sql.LexicalRule;
import io.github.callpipe.internal.sql.ParameterizedSql;
import io.github.callpipe.internal.sql.ScriptSplitter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the fields that a job needs from its input: the fields that a step uses and that no earlier step provides. */
public final class RequiredFieldFinder {
    /** The internal counterpart of the public {@code Session.NeededField}. */
    public record RequiredField(
            String name, String label, Type type, @Nullable String fallback, boolean mayBeAbsent) {
        static RequiredField ofText(String name) {
            return new RequiredField(name, name, Type.TEXT, null, false);
        }
    }

    private final JobSpec job;
    private final PlanContext context;
    private final List<RequiredField> requiredFields = new ArrayList<>();

    private RequiredFieldFinder(JobSpec job, PlanContext context) {
        this.job = job;
        this.context = context;
    }

    public static List<RequiredField> find(JobSpec job, PlanContext context) throws SQLException {
        RequiredFieldFinder found = new RequiredFieldFinder(job, context);
        List<JobSpec.NamedStep> planned = new ArrayList<>();
        found.addMissing(job.groupByFields().stream().map(RequiredField::ofText).toList(), planned);
        for (JobSpec.NamedStep step : job.steps()) {
            found.addMissing(found.placeholderFields(step.when()), planned);
            found.addMissing(found.fieldsUsedBy(step.spec()), planned);
            planned.add(new JobSpec.NamedStep(step.name(), step.spec(), step.when(), StepOutputRules.NONE));
            found.addMissing(found.placeholderFields(step.outputRules().failIf()), planned);
            found.addMissing(found.placeholderFields(step.outputRules().keepIf()), planned);
        }
        return List.copyOf(found.requiredFields);
    }

    /** Adds each wanted field that is still missing after the given steps. */
    private void addMissing(List<RequiredField> wanted, List<JobSpec.NamedStep> after) throws SQLException {
        if (wanted.isEmpty()) {
            return;
        }
        StepInputs stepInputs = StepInputs.ofFirstStep(
                requiredFields.stream()
                        .map(requiredField -> new Field(requiredField.name(), Type.TEXT))
                        .toList(),
                !job.groupByFields().isEmpty());
        for (JobSpec.NamedStep step : after) {
            stepInputs = PlannedStep.plan(step, stepInputs, new PlannedStep.StepPosition(false, true, true), context)
                    .outputs();
        }
        List<String> present = new ArrayList<>(stepInputs.names());
        for (RequiredField requiredField : wanted) {
            if (NameMatch.bestMatches(requiredField.name(), present).isEmpty()) {
                present.add(requiredField.name());
                requiredFields.add(requiredField);
            }
        }
    }

    private List<RequiredField> fieldsUsedBy(StepSpec step) throws SQLException {
        if (step instanceof CallSpec call) {
            return fieldsUsedBy(call);
        } else if (step instanceof FieldsSpec fields) {
            Set<String> made = new HashSet<>(fields.add().keySet());
            made.addAll(fields.rename().values());
            Stream<String> kept = fields.keep().isEmpty()
                    ? Stream.of(
                                    fields.drop().stream(),
                                    fields.rename().keySet().stream(),
                                    fields.convert().stream()
                                            .map(how -> how.getOrDefault("name", ""))
                                            .filter(name -> !made.contains(name)))
                            .flatMap(names -> names)
                    : fields.keep().stream().map(FieldsSpec.KeptField::field);
            return (fields.names().isEmpty() ? kept : fields.names().stream())
                    .map(RequiredField::ofText)
                    .toList();
        }
        return placeholderFields(
                step instanceof ScriptSpec script
                        ? script.sql()
                        : step instanceof SelectSpec select ? select.sql() : null);
    }

    private List<RequiredField> placeholderFields(@Nullable String sql) throws SQLException {
        Set<LexicalRule> syntax = context.connection().scripts().syntax();
        return ParameterizedSql.namesIn(ScriptSplitter.split(requireNonNullElse(sql, ""), syntax), syntax).stream()
                .map(RequiredField::ofText)
                .toList();
    }

    private List<RequiredField> fieldsUsedBy(CallSpec call) throws SQLException {
        RoutineFinder finder = new RoutineFinder(context.catalog());
        List<Routine> routines = call.params() != null
                ? List.of(finder.declaredRoutine(call, call.params()))
                : finder.findOverloads(call.routine(), call.kind());
        if (routines.size() > 1) {
            throw OverloadResolver.ambiguousOverloadError(routines);
        }
        List<RequiredField> found = new ArrayList<>();
        for (Parameter parameter : routines.get(0).inputs()) {
            Predicate<String> names = word -> word.equals(Integer.toString(parameter.position()))
                    || !NameMatch.bestMatches(word, List.of(parameter.name())).isEmpty();
            boolean mayBeAbsent = parameter.fallback() != null || parameter.direction() == Parameter.Direction.INOUT;
            if (parameter.type().kind() != Kind.CURSOR) {
                collectParameterFields(
                        call,
                        List.of(names),
                        new RequiredField(
                                parameter.name(),
                                parameter.label(),
                                parameter.type(),
                                parameter.fallback(),
                                mayBeAbsent),
                        found);
            }
        }
        return found;
    }

    /**
     * Collects the fields that supply a parameter or one of its attributes.
     *
     * @param path one name matcher for the parameter, followed by one for each attribute down to the target
     */
    private static void collectParameterFields(
            CallSpec call, List<Predicate<String>> path, RequiredField place, List<RequiredField> found) {
        List<String> keys = Stream.of(
                        call.constantsByParameter().keySet(),
                        call.defaultedParameters(),
                        call.fieldsByParameter().keySet())
                .flatMap(Collection::stream)
                .filter(key -> startsWithPath(key, path))
                .toList();
        String own = keys.stream()
                .filter(key -> key.split("\\.", -1).length == path.size())
                .findFirst()
                .orElse(null);
        String mapped = own == null ? null : call.fieldsByParameter().get(own);
        if (mapped != null && !mapped.equals("*")) {
            found.add(new RequiredField(mapped, mapped, place.type(), null, false));
        } else if (own == null ? !keys.isEmpty() : mapped != null) {
            for (Field attribute : place.type().attributes()) {
                Predicate<String> names = word ->
                        !NameMatch.bestMatches(word, List.of(attribute.name())).isEmpty();
                collectParameterFields(
                        call,
                        Stream.concat(path.stream(), Stream.of(names)).toList(),
                        new RequiredField(
                                attribute.name(),
                                place.label() + "." + attribute.name(),
                                attribute.type(),
                                null,
                                false),
                        found);
            }
        } else if (own == null && call.matchesByName() && !place.name().isEmpty()) {
            found.add(place);
        }
    }

    private static boolean startsWithPath(String key, List<Predicate<String>> path) {
        String[] words = key.split("\\.", -1);
        return words.length >= path.size()
                && IntStream.range(0, path.size()).allMatch(i -> path.get(i).test(words[i]));
    }
}
