package library;

import java.sql.SQLException;

/** The library's books. */
public interface Catalogue {
    int countBy(String author) throws SQLException;
}
