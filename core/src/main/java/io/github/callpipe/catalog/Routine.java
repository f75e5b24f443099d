package io.github.callpipe.catalog;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.SqlTypes;
import io.github.callpipe.internal.shared.Words;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored procedure or function.
 *
 * @param path schema, package and name, as far as it has them
 * @param returns the return value's type, or that of each row; a composite without attributes if only the call tells
 * @param returnsSet whether it returns any number of those
 * @param system whether it comes with the database
 * @param declared whether the user gave the signature, so that its names may not be the true ones
 */
public record Routine(
        List<String> path,
        Kind kind,
        List<Parameter> parameters,
        @Nullable Type returns,
        boolean returnsSet,
        @Nullable String comment,
        boolean system,
        boolean declared) {
    /** One from the catalog. */
    public Routine(
            List<String> path,
            Kind kind,
            List<Parameter> parameters,
            @Nullable Type returns,
            boolean returnsSet,
            @Nullable String comment,
            boolean system) {
        this(path, kind, parameters, returns, returnsSet, comment, system, false);
    }

    public static final String SCALAR_COLUMN = "result";

    public String name() {
        return path.get(path.size() - 1);
    }

    public String schema() {
        return path.size() > 1 ? path.get(0) : "";
    }

    /** The name as a user can type it again. */
    public String qualifiedName() {
        return path.stream()
                .map(part -> part.matches("[\\p{L}_][\\p{L}\\d_$]*") ? part : Quotes.name(part, "\""))
                .collect(joining("."));
    }

    /** The name with the types that choose this overload. */
    public String overloadName() {
        return inputs().stream().map(input -> input.type().name()).collect(joining(", ", qualifiedName() + "(", ")"));
    }

    public String signature() {
        String head = parameters.stream().map(Parameter::signature).collect(joining(", ", qualifiedName() + "(", ")"));
        return returns == null ? head : head + " -> " + (returnsSet ? "set of " : "") + returns.name();
    }

    public List<Parameter> inputs() {
        return parameters.stream().filter(p -> p.direction().takes()).toList();
    }

    /** The OUT and INOUT parameters that give a value. Those that give a cursor give a result set instead. */
    public List<Parameter> outValues() {
        return parameters.stream()
                .filter(p -> p.direction().gives() && !SqlTypes.isCursors(p.type()))
                .toList();
    }

    public boolean givesCursors() {
        return (returns != null && SqlTypes.holdsCursors(returns))
                || parameters.stream().anyMatch(p -> p.direction().gives() && SqlTypes.holdsCursors(p.type()));
    }

    /** Whether it returns rows whose columns no catalog knows. */
    public boolean returnsOpenRows() {
        return returns != null
                && returns.kind() == Type.Kind.COMPOSITE
                && returns.attributes().isEmpty();
    }

    /** What it returns, as the columns of a row. */
    public List<Field> columns() {
        if (returns == null || SqlTypes.holdsCursors(returns)) {
            return List.of();
        }
        return returns.kind() == Type.Kind.COMPOSITE
                ? returns.attributes()
                : List.of(new Field(SCALAR_COLUMN, returns));
    }

    /** Whether it returns one value of a known type, not rows. */
    public boolean returnsValue() {
        return returns != null && !returnsSet && !SqlTypes.holdsCursors(returns) && !returnsOpenRows();
    }

    /** The name that means this routine and no other of its kind. */
    public String exactName(boolean overloaded) {
        return Quotes.path(path)
                + (overloaded ? overloadName().substring(qualifiedName().length()) : "");
    }

    public enum Kind {
        PROCEDURE,
        FUNCTION;

        public String word() {
            return Words.lower(name());
        }
    }
}
