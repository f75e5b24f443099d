package io.github.callpipe;

import java.util.List;

/**
 * The changes that a dry run would have committed, as the server has counted them. They include the work of triggers,
 * cascades and hooks, but not the work of rejected rows.
 *
 * @param tables the tables that would change, sorted by name
 * @param areUpperBounds whether the counts may include work that was rolled back, as by a routine's own error handler
 * @param uncountedTables further tables that may change, but whose changes cannot be counted, such as foreign tables
 */
public record Effects(List<Table> tables, boolean areUpperBounds, List<String> uncountedTables) {
    /** The numbers of rows that would change in one table. A row that is updated twice counts twice. */
    public record Table(String name, long inserted, long updated, long deleted) {}
}
