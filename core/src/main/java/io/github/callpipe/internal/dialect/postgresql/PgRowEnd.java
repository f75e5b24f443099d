package io.github.callpipe.internal.dialect.postgresql;

import java.util.List;

/** The statements with which {@link PgBlock} ends each row's transaction, or imitates that. Each method gives PL/pgSQL. */
interface PgRowEnd {
    /** The names of further text arrays that the block is sent, with an element for each turn. */
    default List<String> arrays() {
        return List.of();
    }

    /** Whether each row's report leaves the server before its commit, and not with the others at the end. */
    default boolean sendsEachRow() {
        return false;
    }

    /** A routine cannot commit inside a block with a handler. */
    default boolean allowsHandler() {
        return true;
    }

    default String beforeRows() {
        return "";
    }

    /** A condition, followed by OR, under which no further row may start. */
    default String isShutOut() {
        return "";
    }

    default String beforeCall() {
        return "";
    }

    /** Makes the checks of a commit while a failure can still be the row's own. */
    String check();

    /** Keeps a piece of a long report. */
    default String recordPiece(String piece) {
        return "";
    }

    /** @param leaveStyles the expression that a round trip ends with */
    default String afterCall(String leaveStyles) {
        return "";
    }

    default String afterRows() {
        return "";
    }

    /** Further SQL statements after the block, each after a semicolon. */
    default String afterBlock() {
        return "";
    }

    /** Text expressions, each after the operator ||, whose change ends the batch. */
    default String watched() {
        return "";
    }
}
