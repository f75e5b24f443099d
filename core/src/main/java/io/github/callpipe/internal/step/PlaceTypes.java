package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.plan.Resolution;
import io.github.callpipe.internal.sql.Binds;
import io.github.callpipe.internal.sql.MarkPlace;
import io.github.callpipe.internal.sql.RoutineName;
import io.github.callpipe.internal.sql.Token;
import io.github.callpipe.internal.value.TypeNames;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the type that a statement expects for each of its placeholders. The type comes from the database if the
 * database infers types, and otherwise from the columns and routines that the statement names.
 */
final class PlaceTypes {
    /** How strictly the expected type applies to a value. */
    enum Hold {
        /** The value is stored or passed as this type, so it must fit. */
        STORED,
        /** The database would parse text as this type. */
        READ,
        /** The database probably parses text as this type eventually. */
        LIKELY
    }

    record Wanted(Type type, Hold hold) {}

    private static final Type NUMBER = Type.of(Kind.DECIMAL, "numeric");
    private static final Type MOMENT = Type.of(Kind.DATE_OR_TIMESTAMP, "date");

    private final Scripts scripts;
    private final PlanContext context;

    PlaceTypes(Scripts scripts, PlanContext context) {
        this.scripts = scripts;
        this.context = context;
    }

    /**
     * Returns the expected type of each placeholder.
     *
     * @param asked the placeholders whose types matter
     * @param standIn returns SQL for any other placeholder, with the same type as its values
     * @return a map with no entry for a placeholder whose type is unknown
     */
    IdentityHashMap<Binds.Mark, Wanted> of(
            Binds statement, List<Binds.Mark> asked, Predicate<Binds.Mark> isText, Function<Binds.Mark, String> standIn)
            throws SQLException {
        IdentityHashMap<Binds.Mark, Type> inferred = inferred(
                statement, statement.outerMarks().stream().filter(isText).toList(), standIn);
        IdentityHashMap<Binds.Mark, Wanted> wanted = new IdentityHashMap<>();
        for (Binds.Mark mark : asked) {
            Type told = inferred.get(mark);
            Type own =
                    told != null && told.kind() == Kind.TEXT && mark.place() == MarkPlace.Plain.UNTYPED ? null : told;
            Wanted written = own != null && mark.place() instanceof MarkPlace.Argument ? null : written(mark.place());
            Wanted best = own == null ? written : better(own, written);
            if (best != null) {
                wanted.put(mark, best);
            }
        }
        return wanted;
    }

    /** A database may omit a column's size, and infers text when it has no better type. */
    private static Wanted better(Type inferred, @Nullable Wanted written) {
        if (written != null && written.hold() == Hold.STORED && written.type().kind() == inferred.kind()) {
            return written;
        } else if (written != null
                && written.hold() == Hold.LIKELY
                && inferred.kind() == Kind.DECIMAL
                && written.type().kind() == Kind.DECIMAL) {
            return new Wanted(written.type(), Hold.READ);
        } else if (inferred.kind() == Kind.TEXT) {
            return written != null && written.type().kind() != Kind.TEXT
                    ? new Wanted(written.type(), Hold.LIKELY)
                    : new Wanted(Type.TEXT, Hold.READ);
        }
        return new Wanted(inferred, Hold.READ);
    }

    /**
     * One placeholder whose type cannot be inferred, as in {@code :a IS NULL}, makes the database refuse the whole
     * statement. Each placeholder is then inferred separately.
     */
    private IdentityHashMap<Binds.Mark, Type> inferred(
            Binds statement, List<Binds.Mark> marks, Function<Binds.Mark, String> standIn) throws SQLException {
        IdentityHashMap<Binds.Mark, Type> types = new IdentityHashMap<>();
        if (marks.isEmpty() || !scripts.infersTypes()) {
            return types;
        }
        List<String> pieces =
                statement.cutAt(marks, standIn, code -> requireNonNull(scripts.constant(code, Type.TEXT)));
        List<Type> found = ask(List.of("parameter types", pieces), () -> scripts.parameterTypes(pieces));
        for (int i = 0; i < marks.size(); i++) {
            if (found.size() == marks.size()) {
                types.put(marks.get(i), found.get(i));
            } else if (marks.size() > 1) {
                types.putAll(inferred(statement, List.of(marks.get(i)), standIn));
            }
        }
        return types;
    }

    private @Nullable Wanted written(MarkPlace place) throws SQLException {
        if (place instanceof MarkPlace.Indirect indirect) {
            Wanted outer = written(indirect.outer());
            return outer == null
                    ? null
                    : new Wanted(outer.type(), outer.type().kind() == Kind.TEXT ? Hold.READ : Hold.LIKELY);
        } else if (place instanceof MarkPlace.Column column) {
            return agreed(columnsNamed(column), column.isStored());
        } else if (place instanceof MarkPlace.ColumnAt at) {
            // SQL Server omits some columns, so only an equal count proves that none is omitted. PostgreSQL accepts
            // fewer values than there are columns.
            List<Field> columns = columns(at.table());
            boolean fits = columns.size() == at.count() || (columns.size() > at.count() && scripts.infersTypes());
            return fits ? new Wanted(columns.get(at.index()).type(), Hold.STORED) : null;
        } else if (place instanceof MarkPlace.Argument argument) {
            return scripts.infersTypes() ? null : agreed(parameters(argument), true);
        } else if (place instanceof MarkPlace.Cast cast) {
            Type type = TypeNames.parse(cast.type()
                    .replaceFirst("(?i)^unsigned.*", "bigint unsigned")
                    .replaceFirst("(?i)^signed.*", "bigint"));
            return type == null ? null : new Wanted(widened(type), Hold.READ);
        }
        return switch ((MarkPlace.Plain) place) {
            case TEXT -> new Wanted(Type.TEXT, Hold.READ);
            case NUMBER -> new Wanted(NUMBER, Hold.READ);
            case DATE -> new Wanted(MOMENT, Hold.READ);
            case UNTYPED, UNKNOWN -> null;
        };
    }

    /** If several columns or overloads may be meant, their types must be of the same kind. */
    private static @Nullable Wanted agreed(List<Type> types, boolean isStored) {
        if (isStored && types.stream().distinct().count() == 1) {
            return new Wanted(types.get(0), Hold.STORED);
        }
        List<Type> wide = types.stream()
                .map(type -> type.kind().isNumber() ? NUMBER : widened(type))
                .toList();
        return wide.stream().map(Type::kind).distinct().count() == 1 ? new Wanted(wide.get(0), Hold.READ) : null;
    }

    /** A value that is only compared, or that the user casts, need not fit the type's size. */
    private static Type widened(Type type) {
        return switch (type.kind()) {
            case DATE, TIMESTAMP -> MOMENT;
            case INTEGER -> type;
            case TEXT, OTHER, BINARY, JSON -> Type.TEXT;
            default -> type.sized(Type.OPEN, Type.OPEN);
        };
    }

    private List<Type> columnsNamed(MarkPlace.Column place) throws SQLException {
        List<Type> types = new ArrayList<>();
        String name = place.name().content();
        for (MarkPlace.Table table : place.tables()) {
            List<Field> alike = columns(table).stream()
                    .filter(column -> column.name().equalsIgnoreCase(name))
                    .toList();
            String exact = place.name().sort() == Token.Sort.WORD && alike.size() > 1
                    ? context.catalog().fold(name)
                    : name;
            alike.stream()
                    .filter(column -> alike.size() == 1 || column.name().equals(exact))
                    .forEach(column -> types.add(column.type()));
        }
        return types;
    }

    private List<Field> columns(MarkPlace.Table table) throws SQLException {
        return ask(List.of("columns, if any", table.written()), () -> scripts.columns(table.written()));
    }

    private List<Type> parameters(MarkPlace.Argument argument) throws SQLException {
        RoutineName name = RoutineName.parse(argument.routine());
        CatalogReader catalog = context.catalog();
        return Resolution.resolve(name, catalog.routines(name.last()), catalog.searchPath(), catalog::fold).stream()
                .filter(routine -> argument.index() < routine.parameters().size())
                .map(routine -> routine.parameters().get(argument.index()).type())
                .toList();
    }

    /**
     * Returns an empty list if the database refuses the query. An earlier statement of the script may create the table,
     * or the user may lack the privilege to read it.
     */
    private <T> List<T> ask(Object question, Link.Exchange<List<T>> asking) throws SQLException {
        return context.link().remember(question, () -> {
            try {
                return context.connection().transaction().trying(asking);
            } catch (SQLException e) {
                Transactions rules = context.dialect().transactions();
                Failure failure = rules.read(e);
                if (context.link().isBroken(failure) || rules.fault(failure) != Transactions.Fault.OF_ROW) {
                    throw e;
                }
                return List.of();
            }
        });
    }
}
