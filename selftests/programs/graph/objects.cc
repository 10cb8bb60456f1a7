// Virtual calls, and the ways in which the C++ library calls back.
#include <cstdio>
#include <functional>
#include <map>
#include <mutex>
#include <ostream>
#include <thread>

#define APART __attribute__((noinline))

struct Shape {
	virtual void draw() = 0;
	virtual void erase() = 0;
};

#define SHAPE(Name)                                \
	struct Name : Shape {                      \
		void draw() override               \
		{                                  \
			std::puts("draw " #Name);  \
		}                                  \
		void erase() override              \
		{                                  \
			std::puts("erase " #Name); \
		}                                  \
	}

SHAPE(Circle);
SHAPE(Square);
SHAPE(Stored);
SHAPE(Thrown);

struct Sink : std::streambuf {
	int overflow(int character) override
	{
		return std::putchar(character);
	}
};

#define LEAF(name)                \
	APART void name()         \
	{                         \
		std::puts(#name); \
	}

LEAF(in_function)
LEAF(in_thread)
LEAF(in_once)

APART void use_circle(Shape &shape)
{
	shape.draw();
}

APART void use_member(Shape &shape, void (Shape::*member)())
{
	(shape.*member)();
}

APART void use_map(std::map<int, Shape *> &shapes)
{
	for (auto &entry : shapes)
		entry.second->draw();
}

APART void use_function(const std::function<void()> &function)
{
	function();
}

APART void use_stream(std::ostream &stream)
{
	stream << 1;
}

APART void use_thread()
{
	std::thread([] { in_thread(); }).join();
}

APART void use_once()
{
	static std::once_flag once;

	std::call_once(once, in_once);
}

APART void throws()
{
	throw Thrown();
}

APART void use_exception()
{
	try {
		throws();
	} catch (Shape &shape) {
		shape.draw();
	}
}

int main(int argc, char **)
{
	Circle circle;
	Square square;
	Sink sink;
	std::ostream stream(&sink);
	std::map<int, Shape *> shapes{ { argc, new Stored } };

	use_circle(circle);
	use_member(square, argc > 1 ? &Shape::draw : &Shape::erase);
	use_map(shapes);
	use_function([] { in_function(); });
	use_stream(stream);
	use_thread();
	use_once();
	use_exception();
}
