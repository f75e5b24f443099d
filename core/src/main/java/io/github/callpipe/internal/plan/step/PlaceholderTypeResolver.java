package io.github.callpipe.internal.plan.step;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.plan.match.RoutineNameResolver;
import io.github.callpipe.internal.sql.ParameterizedSql;
import io.github.callpipe.internal.sql.PlaceholderContext;
import io.github.callpipe.internal.sql.RoutineName;
import io.github.callpipe.internal.sql.SqlToken;
import io.github.callpipe.internal.value.convert.TypeNameParser;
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
final class PlaceholderTypeResolver {
    /** How strictly the expected type applies to a value. */
    enum TypeStrictness {
        /** The value is stored or passed as this type, so it must fit. */
        STORED,
        /** The database would parse text as this type. */
        READ,
        /** The database probably parses text as this type eventually. */
        LIKELY
    }

    record ExpectedType(Type type, TypeStrictness strictness) {}

    private static final Type NUMBER = Type.of(Kind.DECIMAL, "numeric");
    private static final Type DATE_OR_TIMESTAMP = Type.of(Kind.DATE_OR_TIMESTAMP, "date");

    private final ScriptSupport scriptSupport;
    private final PlanContext context;

    PlaceholderTypeResolver(ScriptSupport scriptSupport, PlanContext context) {
        this.scriptSupport = scriptSupport;
        this.context = context;
    }

    /**
     * Returns the expected type of each placeholder.
     *
     * @param asked the placeholders whose types matter
     * @param standIn returns SQL for any other placeholder, with the same type as its values
     * @return a map with no entry for a placeholder whose type is unknown
     */
    IdentityHashMap<ParameterizedSql.NamedPlaceholder, ExpectedType> resolve(
            ParameterizedSql statement,
            List<ParameterizedSql.NamedPlaceholder> asked,
            Predicate<ParameterizedSql.NamedPlaceholder> isText,
            Function<ParameterizedSql.NamedPlaceholder, String> standIn)
            throws SQLException {
        IdentityHashMap<ParameterizedSql.NamedPlaceholder, Type> inferred = inferredByDatabase(
                statement,
                statement.topLevelPlaceholders().stream().filter(isText).toList(),
                standIn);
        IdentityHashMap<ParameterizedSql.NamedPlaceholder, ExpectedType> wanted = new IdentityHashMap<>();
        for (ParameterizedSql.NamedPlaceholder mark : asked) {
            Type told = inferred.get(mark);
            Type own = told != null
                            && told.kind() == Kind.TEXT
                            && mark.context() == PlaceholderContext.SimpleContext.UNTYPED
                    ? null
                    : told;
            ExpectedType written = own != null && mark.context() instanceof PlaceholderContext.ArgumentContext
                    ? null
                    : typeFromSqlContext(mark.context());
            ExpectedType best = own == null ? written : reconcile(own, written);
            if (best != null) {
                wanted.put(mark, best);
            }
        }
        return wanted;
    }

    /** A database may omit a column's size, and infers text when it has no better type. */
    private static ExpectedType reconcile(Type inferred, @Nullable ExpectedType written) {
        if (written != null
                && written.strictness() == TypeStrictness.STORED
                && written.type().kind() == inferred.kind()) {
            return written;
        } else if (written != null
                && written.strictness() == TypeStrictness.LIKELY
                && inferred.kind() == Kind.DECIMAL
                && written.type().kind() == Kind.DECIMAL) {
            return new ExpectedType(written.type(), TypeStrictness.READ);
        } else if (inferred.kind() == Kind.TEXT) {
            return written != null && written.type().kind() != Kind.TEXT
                    ? new ExpectedType(written.type(), TypeStrictness.LIKELY)
                    : new ExpectedType(Type.TEXT, TypeStrictness.READ);
        }
        return new ExpectedType(inferred, TypeStrictness.READ);
    }

    /**
     * One placeholder whose type cannot be inferred, as in {@code :a IS NULL}, makes the database refuse the whole
     * statement. Each placeholder is then inferred separately.
     */
    private IdentityHashMap<ParameterizedSql.NamedPlaceholder, Type> inferredByDatabase(
            ParameterizedSql statement,
            List<ParameterizedSql.NamedPlaceholder> marks,
            Function<ParameterizedSql.NamedPlaceholder, String> standIn)
            throws SQLException {
        IdentityHashMap<ParameterizedSql.NamedPlaceholder, Type> types = new IdentityHashMap<>();
        if (marks.isEmpty() || !scriptSupport.infersParameterTypes()) {
            return types;
        }
        List<String> pieces =
                statement.splitAt(marks, standIn, code -> requireNonNull(scriptSupport.toSqlLiteral(code, Type.TEXT)));
        List<Type> found = queryOrEmpty(List.of("parameter types", pieces), () -> scriptSupport.parameterTypes(pieces));
        for (int i = 0; i < marks.size(); i++) {
            if (found.size() == marks.size()) {
                types.put(marks.get(i), found.get(i));
            } else if (marks.size() > 1) {
                types.putAll(inferredByDatabase(statement, List.of(marks.get(i)), standIn));
            }
        }
        return types;
    }

    private @Nullable ExpectedType typeFromSqlContext(PlaceholderContext place) throws SQLException {
        if (place instanceof PlaceholderContext.IndirectContext indirectContext) {
            ExpectedType outer = typeFromSqlContext(indirectContext.outer());
            return outer == null
                    ? null
                    : new ExpectedType(
                            outer.type(),
                            outer.type().kind() == Kind.TEXT ? TypeStrictness.READ : TypeStrictness.LIKELY);
        } else if (place instanceof PlaceholderContext.ColumnContext columnContext) {
            return commonType(columnsNamed(columnContext), columnContext.isStored());
        } else if (place instanceof PlaceholderContext.ColumnPositionContext at) {
            // SQL Server omits some columns, so only an equal count proves that none is omitted. PostgreSQL accepts
            // fewer values than there are columns.
            List<Field> columns = columns(at.table());
            boolean fits = columns.size() == at.count()
                    || (columns.size() > at.count() && scriptSupport.infersParameterTypes());
            return fits ? new ExpectedType(columns.get(at.index()).type(), TypeStrictness.STORED) : null;
        } else if (place instanceof PlaceholderContext.ArgumentContext argumentContext) {
            return scriptSupport.infersParameterTypes() ? null : commonType(parameterTypes(argumentContext), true);
        } else if (place instanceof PlaceholderContext.CastContext castContext) {
            Type type = TypeNameParser.parse(castContext
                    .type()
                    .replaceFirst("(?i)^unsigned.*", "bigint unsigned")
                    .replaceFirst("(?i)^signed.*", "bigint"));
            return type == null ? null : new ExpectedType(widened(type), TypeStrictness.READ);
        }
        return switch ((PlaceholderContext.SimpleContext) place) {
            case TEXT -> new ExpectedType(Type.TEXT, TypeStrictness.READ);
            case NUMBER -> new ExpectedType(NUMBER, TypeStrictness.READ);
            case DATE -> new ExpectedType(DATE_OR_TIMESTAMP, TypeStrictness.READ);
            case UNTYPED, UNKNOWN -> null;
        };
    }

    /** If several columns or overloads may be meant, their types must be of the same kind. */
    private static @Nullable ExpectedType commonType(List<Type> types, boolean isStored) {
        if (isStored && types.stream().distinct().count() == 1) {
            return new ExpectedType(types.get(0), TypeStrictness.STORED);
        }
        List<Type> wide = types.stream()
                .map(type -> type.kind().isNumber() ? NUMBER : widened(type))
                .toList();
        return wide.stream().map(Type::kind).distinct().count() == 1
                ? new ExpectedType(wide.get(0), TypeStrictness.READ)
                : null;
    }

    /** A value that is only compared, or that the user casts, need not fit the type's size. */
    private static Type widened(Type type) {
        return switch (type.kind()) {
            case DATE, TIMESTAMP -> DATE_OR_TIMESTAMP;
            case INTEGER -> type;
            case TEXT, OTHER, BINARY, JSON -> Type.TEXT;
            default -> type.sized(Type.OPEN, Type.OPEN);
        };
    }

    private List<Type> columnsNamed(PlaceholderContext.ColumnContext place) throws SQLException {
        List<Type> types = new ArrayList<>();
        String name = place.name().unquotedText();
        for (PlaceholderContext.ReferencedTable referencedTable : place.tables()) {
            List<Field> alike = columns(referencedTable).stream()
                    .filter(column -> column.name().equalsIgnoreCase(name))
                    .toList();
            String exact = place.name().kind() == SqlToken.SqlTokenKind.WORD && alike.size() > 1
                    ? context.catalog().foldIdentifier(name)
                    : name;
            alike.stream()
                    .filter(column -> alike.size() == 1 || column.name().equals(exact))
                    .forEach(column -> types.add(column.type()));
        }
        return types;
    }

    private List<Field> columns(PlaceholderContext.ReferencedTable referencedTable) throws SQLException {
        return queryOrEmpty(
                List.of("columns, if any", referencedTable.written()),
                () -> scriptSupport.tableColumns(referencedTable.written()));
    }

    private List<Type> parameterTypes(PlaceholderContext.ArgumentContext argumentContext) throws SQLException {
        RoutineName name = RoutineName.parse(argumentContext.routine());
        CatalogReader catalog = context.catalog();
        return RoutineNameResolver.resolve(
                        name, catalog.routines(name.simpleName()), catalog.searchPath(), catalog::foldIdentifier)
                .stream()
                .filter(routine ->
                        argumentContext.index() < routine.parameters().size())
                .map(routine ->
                        routine.parameters().get(argumentContext.index()).type())
                .toList();
    }

    /**
     * Returns an empty list if the database refuses the query. An earlier statement of the script may create the table,
     * or the user may lack the privilege to read it.
     */
    private <T> List<T> queryOrEmpty(Object question, TrackedConnection.SqlSupplier<List<T>> asking)
            throws SQLException {
        return context.link().cachedForJob(question, () -> {
            try {
                return context.connection().transaction().runShieldingOpenTransaction(asking);
            } catch (SQLException e) {
                TransactionSupport rules = context.dialect().transactions();
                Failure failure = rules.parseError(e);
                if (context.link().isBroken(failure)
                        || rules.classify(failure) != TransactionSupport.FailureCause.CAUSED_BY_ROW) {
                    throw e;
                }
                return List.of();
            }
        });
    }
}
