//! The routes and tables that the facts give, framework by framework.

use itertools::Itertools;

use super::questions;
use crate::workspace::Workspace;

/// Adding each of `present` must be questioned, and adding each of `absent` must not.
#[track_caller]
fn expect(files: &[(&str, &str)], present: &str, absent: &str) {
    let all = || present.split(", ").chain(absent.split(", "));
    let asked =
        questions(&Workspace::with(files), &all().map(|thing| format!("Add `{thing}`.\n\n")).join(""));
    let asked = asked.iter().filter(|it| it["kind"] == "removal-first");
    let questioned = asked.map(|it| it["excerpt"].as_str().unwrap().split('`').nth(1).unwrap());
    assert_eq!(questioned.format(", ").to_string(), present);
}

#[test]
fn flask_and_fastapi() {
    let views = "from flask import Blueprint
pages = Blueprint('pages', __name__, url_prefix='/pages')
@pages.route('/<slug>', methods=['GET', 'POST'])
def page(slug): ...
pages.add_url_rule('/all', view_func=page)
";
    let app = "import flask, fastapi, requests, views
from sqlalchemy import Column
flask.Flask(__name__).register_blueprint(views.pages, url_prefix='/wiki')
users = fastapi.APIRouter(prefix='/users')
@users.patch('/{user_id}')
def edit(user_id: int): requests.get('/remote', edit)
fastapi.FastAPI().include_router(users, prefix='/v2')
class Account(Base):
    __tablename__ = 'members'
    email = Column()
";
    expect(
        &[("views.py", views), ("app.py", app)],
        "POST /wiki/{id}, GET /wiki/all, PATCH /v2/users/:id, members.email",
        "PUT /wiki/{id}, GET /pages/{id}, PATCH /users/{id}, GET /remote, members.phone",
    );
}

#[test]
fn django() {
    let root = "from django.urls import include, path\nurlpatterns = [path('shop/', include('shop.urls'))]\n";
    let urls = r"from django.urls import include, path, re_path
from django.db import models
from django.views import View
from rest_framework import routers
class Cart(View):
    def post(self, request): ...
class Item(models.Model):
    price = models.IntegerField()
def item(request, pk): ...
router = routers.DefaultRouter()
router.register('tags', Cart)
urlpatterns = [path('cart/', Cart.as_view()), re_path(r'^items/(?P<pk>[^/]+)/$', item), path('rest/', include(router.urls))]
";
    expect(
        &[("urls.py", root), ("shop/__init__.py", ""), ("shop/urls.py", urls)],
        "POST /shop/cart, GET /shop/items/{id}, DELETE /shop/rest/tags/{id}, items.price",
        "GET /shop/cart, GET /items/{id}, GET /shop",
    );
}

#[test]
fn express_nest_and_next() {
    let notes = "const router = require('express').Router();
router.route('/:id').get((req, res) => {}).put((req, res) => {});
module.exports = router;";
    let app = "const app = require('express')();
app.use('/notes', require('./notes'));
app.post(['/login', '/signin'], (req, res) => {});
require('fastify')().route({method: 'DELETE', url: '/cache', handler() {}});
$.get('/ajax', () => {}); api.post('/client', {a: 1}); app.get('env');";
    let nest = "import {Controller, Get} from '@nestjs/common';
@Controller('cats') export class Cats { @Get(':id') one() {} @Get() all() {} }";
    let next = "export async function POST() {}";
    expect(
        &[("notes.js", notes), ("app.js", app), ("cats.ts", nest), ("app/(shop)/carts/[id]/route.ts", next)],
        "GET /notes/{id}, PUT /notes/{id}, POST /signin, DELETE /cache, GET /cats/{id}, GET /cats, POST /carts/{id}",
        "DELETE /notes/{id}, GET /ajax, POST /client, GET /env, POST /cats, GET /carts/{id}",
    );
}

#[test]
fn spring_jaxrs_and_servlets() {
    let code = r#"import org.springframework.web.bind.annotation.*;
import jakarta.ws.rs.*;
@RestController @RequestMapping(Books.BASE) class Books {
  static final String BASE = "/books";
  @GetMapping("/{id:\\d+}") String one(long id) { return ""; }
  @PostMapping void add() {}
  @RequestMapping(value = "/old", method = RequestMethod.PUT) void old() {}
}
@Path("loans") class Loans { @DELETE @Path("{id}") void end() {} }
@WebServlet("/search") class Search { void doPost() {} }
@Entity @Table(name = "readers") class Person { String firstName; }"#;
    expect(
        &[("Books.java", code)],
        "GET /books/{id}, POST /books, PUT /books/old, DELETE /loans/{id}, POST /search, readers.first_name",
        "DELETE /books/{id}, GET /books/old, GET /loans/{id}, GET /search",
    );
}

#[test]
fn net_http_gin_chi_and_gorilla() {
    let code = r#"package main
import ("net/http"; "github.com/gin-gonic/gin"; "github.com/go-chi/chi/v5"; "github.com/gorilla/mux")
func show(w http.ResponseWriter, r *http.Request) {}
func users(g *gin.RouterGroup) { g.GET("/:id", func(c *gin.Context) {}) }
func main() {
	http.HandleFunc("POST /feeds/{id}", show)
	users(gin.Default().Group("/admin").Group("/users"))
	chi.NewRouter().Route("/posts", func(r chi.Router) { r.Delete("/{id}", show) })
	mux.NewRouter().PathPrefix("/old").Subrouter().HandleFunc("/tags", show).Methods(http.MethodPut)
	http.Get("/remote")
}"#;
    expect(
        &[("main.go", code)],
        "POST /feeds/{id}, GET /admin/users/{id}, DELETE /posts/{id}, PUT /old/tags",
        "GET /feeds/{id}, GET /users/{id}, GET /old/tags, GET /remote",
    );
}

#[test]
fn laravel_slim_and_symfony() {
    let code = r"<?php
use Illuminate\Support\Facades\Route;
Route::prefix('admin')->group(function () { Route::post('users/{user}', [Users::class, 'ban']); });
Route::apiResource('photos', Photos::class);
$app->group('/slim', function ($group) { $group->put('/{id}', function () {}); });
class Blog { #[Route('/blog/{slug}', methods: ['GET'])] public function show() {} }
Schema::create('photos', function ($table) { $table->string('caption'); });";
    expect(
        &[("web.php", code)],
        "POST /admin/users/{id}, PATCH /photos/{id}, PUT /slim/{id}, GET /blog/{id}, photos.caption",
        "POST /users/{id}, GET /photos/create, POST /blog/{id}, photos.width",
    );
}

#[test]
fn rails_and_sinatra() {
    let routes = "Rails.application.routes.draw do
  namespace :admin do
    resources :orders, only: [:index, :show] do
      resources :items
      member { post :refund }
      collection { get :late }
    end
  end
  resource :session, only: :create
  get 'about' => 'pages#about'
  match '/ping', to: 'pages#ping', via: [:head]
end";
    let schema = "create_table \"orders\" do |t|\n  t.string \"state\"\nend";
    expect(
        &[
            ("config/routes.rb", routes),
            ("db/schema.rb", schema),
            ("app.rb", "put '/songs/:id' do\n  1\nend"),
        ],
        "GET /admin/orders/{id}, PUT /admin/orders/{id}/items/{item}, POST /admin/orders/{id}/refund, \
         GET /admin/orders/late, POST /session, GET /about, HEAD /ping, PUT /songs/{id}, orders.state",
        "DELETE /admin/orders/{id}, GET /orders, GET /ping",
    );
}
