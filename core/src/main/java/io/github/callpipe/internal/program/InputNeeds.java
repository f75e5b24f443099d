package io.github.callpipe.internal.program;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.FieldsSpec;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.job.Sequel;
import io.github.callpipe.internal.job.StepSpec;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.plan.Overloads;
import io.github.callpipe.internal.plan.RoutineFinder;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.sql.Binds;
import io.github.callpipe.internal.sql.Splitter;
import io.github.callpipe.internal.sql.Syntax;
import io.github.callpipe.internal.step.PlanContext;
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
public final class InputNeeds {
    /** The internal counterpart of the public {@code Session.NeededField}. */
    public record Need(
            String name, String label, Type type, @Nullable String fallback, boolean mayBeAbsent) {
        static Need ofText(String name) {
            return new Need(name, name, Type.TEXT, null, false);
        }
    }

    private final JobSpec job;
    private final PlanContext context;
    private final List<Need> needs = new ArrayList<>();

    private InputNeeds(JobSpec job, PlanContext context) {
        this.job = job;
        this.context = context;
    }

    public static List<Need> of(JobSpec job, PlanContext context) throws SQLException {
        InputNeeds found = new InputNeeds(job, context);
        List<JobSpec.Named> planned = new ArrayList<>();
        found.add(job.per().stream().map(Need::ofText).toList(), planned);
        for (JobSpec.Named step : job.steps()) {
            found.add(found.marks(step.when()), planned);
            found.add(found.takenBy(step.spec()), planned);
            planned.add(new JobSpec.Named(step.name(), step.spec(), step.when(), Sequel.NONE));
            found.add(found.marks(step.sequel().failIf()), planned);
            found.add(found.marks(step.sequel().keepIf()), planned);
        }
        return List.copyOf(found.needs);
    }

    /** Adds each wanted field that is still missing after the given steps. */
    private void add(List<Need> wanted, List<JobSpec.Named> after) throws SQLException {
        if (wanted.isEmpty()) {
            return;
        }
        Inputs inputs = Inputs.of(
                needs.stream().map(need -> new Field(need.name(), Type.TEXT)).toList(),
                !job.per().isEmpty());
        for (JobSpec.Named step : after) {
            inputs = Stage.plan(step, inputs, new Stage.Position(false, true, true), context)
                    .outputs();
        }
        List<String> present = new ArrayList<>(inputs.names());
        for (Need need : wanted) {
            if (NameMatch.best(need.name(), present).isEmpty()) {
                present.add(need.name());
                needs.add(need);
            }
        }
    }

    private List<Need> takenBy(StepSpec step) throws SQLException {
        if (step instanceof CallSpec call) {
            return takenBy(call);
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
                    : fields.keep().stream().map(FieldsSpec.Kept::field);
            return (fields.names().isEmpty() ? kept : fields.names().stream())
                    .map(Need::ofText)
                    .toList();
        }
        return marks(
                step instanceof ScriptSpec script
                        ? script.sql()
                        : step instanceof SelectSpec select ? select.sql() : null);
    }

    private List<Need> marks(@Nullable String sql) throws SQLException {
        Set<Syntax> syntax = context.connection().scripts().syntax();
        return Binds.namesIn(Splitter.split(requireNonNullElse(sql, ""), syntax), syntax).stream().map(Need::ofText).toList();
    }

    private List<Need> takenBy(CallSpec call) throws SQLException {
        RoutineFinder finder = new RoutineFinder(context.catalog());
        List<Routine> routines = call.params() != null
                ? List.of(finder.declared(call, call.params()))
                : finder.routines(call.routine(), call.kind());
        if (routines.size() > 1) {
            throw Overloads.tie(routines);
        }
        List<Need> found = new ArrayList<>();
        for (Parameter parameter : routines.get(0).inputs()) {
            Predicate<String> names = word -> word.equals(Integer.toString(parameter.position()))
                    || !NameMatch.best(word, List.of(parameter.name())).isEmpty();
            boolean mayBeAbsent = parameter.fallback() != null || parameter.direction() == Parameter.Direction.INOUT;
            if (parameter.type().kind() != Kind.CURSOR) {
                collect(
                        call,
                        List.of(names),
                        new Need(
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
    private static void collect(CallSpec call, List<Predicate<String>> path, Need place, List<Need> found) {
        List<String> keys = Stream.of(
                        call.arg().keySet(), call.defaults(), call.map().keySet())
                .flatMap(Collection::stream)
                .filter(key -> leadsInto(key, path))
                .toList();
        String own = keys.stream()
                .filter(key -> key.split("\\.", -1).length == path.size())
                .findFirst()
                .orElse(null);
        String mapped = own == null ? null : call.map().get(own);
        if (mapped != null && !mapped.equals("*")) {
            found.add(new Need(mapped, mapped, place.type(), null, false));
        } else if (own == null ? !keys.isEmpty() : mapped != null) {
            for (Field attribute : place.type().attributes()) {
                Predicate<String> names =
                        word -> !NameMatch.best(word, List.of(attribute.name())).isEmpty();
                collect(
                        call,
                        Stream.concat(path.stream(), Stream.of(names)).toList(),
                        new Need(
                                attribute.name(),
                                place.label() + "." + attribute.name(),
                                attribute.type(),
                                null,
                                false),
                        found);
            }
        } else if (own == null && call.matches() && !place.name().isEmpty()) {
            found.add(place);
        }
    }

    private static boolean leadsInto(String key, List<Predicate<String>> path) {
        String[] words = key.split("\\.", -1);
        return words.length >= path.size()
                && IntStream.range(0, path.size()).allMatch(i -> path.get(i).test(words[i]));
    }
}
