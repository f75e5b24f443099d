package io.github.callpipe.catalog;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import io.github.callpipe.internal.value.SqlTypes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored procedure or function.
 *
 * @param path the schema, package and name, as far as the routine has them
 * @param returns the type of the return value, or of each returned row; a composite without attributes if the type
 *     is known only after a call
 * @param returnsSet whether the routine returns any number of values of that type
 * @param system whether the routine is built into the database
 * @param declared whether the user declared the signature, in which case its names may not be the real ones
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
    /** Creates a routine whose signature comes from the catalog. */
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

    /** Returns the qualified name, quoted where necessary so that a user can type it back in. */
    public String qualifiedName() {
        return path.stream()
                .map(part -> part.matches("[\\p{L}_][\\p{L}\\d_$]*") ? part : IdentifierQuoting.quoteName(part, "\""))
                .collect(joining("."));
    }

    /** Returns the qualified name, followed by the parameter types that select this overload. */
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

    /**
     * Returns the OUT and INOUT parameters that return a value. Cursor parameters are left out, because they return a
     * result set instead.
     */
    public List<Parameter> outValues() {
        return parameters.stream()
                .filter(p -> p.direction().gives() && !SqlTypes.isCursorOrCursorArray(p.type()))
                .toList();
    }

    public boolean givesCursors() {
        return (returns != null && SqlTypes.containsCursor(returns))
                || parameters.stream().anyMatch(p -> p.direction().gives() && SqlTypes.containsCursor(p.type()));
    }

    /** Returns whether the routine returns rows whose columns are not in the catalog. */
    public boolean returnsOpenRows() {
        return returns != null
                && returns.kind() == Type.Kind.COMPOSITE
                && returns.attributes().isEmpty();
    }

    /** Returns the routine's return type as the columns of a row. */
    public List<Field> columns() {
        if (returns == null || SqlTypes.containsCursor(returns)) {
            return List.of();
        }
        return returns.kind() == Type.Kind.COMPOSITE
                ? returns.attributes()
                : List.of(new Field(SCALAR_COLUMN, returns));
    }

    /** Returns whether the routine returns a single value of a known type, rather than rows. */
    public boolean returnsValue() {
        return returns != null && !returnsSet && !SqlTypes.containsCursor(returns) && !returnsOpenRows();
    }

    /** Returns a name that matches this routine and no other routine of its kind. */
    public String exactName(boolean overloaded) {
        return IdentifierQuoting.quoteQualifiedName(path)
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
