package library;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.sql.SQLException;

/** Says how many books an author has written. */
public class SearchServlet extends HttpServlet {
    private final Catalogue catalogue = new JdbcCatalogue("jdbc:h2:./library");

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        try {
            int books = catalogue.countBy(request.getParameter("author"));
            response.getWriter().println(books);
        } catch (SQLException cause) {
            throw new ServletException(cause);
        }
    }
}
